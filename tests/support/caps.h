/* For tests of limits: work that grows too fast fails them, with no clock to depend on. */
#pragma once

/* Caps the running test at 30 s of processor time and, unless under ASan, 1.5 GiB of memory. */
void test_cap_resources(void);

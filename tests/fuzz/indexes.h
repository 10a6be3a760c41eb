/* Mail that is indexed by each engine, for the targets that search. It is made on first use. */
#pragma once

#include "service/service.h"

#define FUZZ_USER "user1"

/* The service of the engine with this name. */
struct ms_service *fuzz_service(const char *engine);

/* The paths of the messages of the test cases. The caller owns the array. */
GPtrArray *fuzz_case_messages(void);

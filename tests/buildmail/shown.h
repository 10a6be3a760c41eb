/* What the builder makes of a message, in a form that a test can compare. */
#pragma once

#include "buildmail/buildmail.h"
#include "support/test.h"

/* A row of a test table. The input may hold NUL. */
struct example {
    const char *raw;
    size_t len;
    const char *expected;
};
#define EXAMPLE(raw, expected) {raw, sizeof(raw) - 1, expected}

enum shown {
    SHOW_BODIES = 1 << 0,
    SHOW_HEADERS = 1 << 1,       /* the message's own */
    SHOW_OTHER_HEADERS = 1 << 2, /* those of parts and enclosed messages */
    SHOW_FILE_NAMES = 1 << 3,
};

/* The chosen fields with "|" between them and one space for each run of ASCII white space. Fails
 * the test if any field breaks the rules of ms_fields. The caller frees the text. */
char *show_fields(const struct ms_mail *mail, unsigned shown);

/* Builds `prefix` followed by each example, and compares the chosen fields. */
void check_examples(const char *prefix, const struct example *examples, size_t count,
                    unsigned shown);
#define CHECK_EXAMPLES(prefix, examples, shown) \
    check_examples(prefix, examples, G_N_ELEMENTS(examples), shown)

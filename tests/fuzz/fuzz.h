/* Fuzz targets: each gives any bytes to one parser, and aborts if a promise of its header breaks.
 * libfuzzer/main.c runs one under libFuzzer, and test_replay.c runs all on their known inputs. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

typedef void fuzz_fn(struct ms_bytes input);

struct fuzz_target {
    const char *name;
    fuzz_fn *run;
};

/* Ends with a NULL name. */
extern const struct fuzz_target fuzz_targets[];

fuzz_fn fuzz_request, fuzz_lookup, fuzz_query, fuzz_import, fuzz_reply, fuzz_userdb; /* wire.c */
fuzz_fn fuzz_mail, fuzz_html, fuzz_fold;                                             /* mail.c */
fuzz_fn fuzz_uidlist, fuzz_yarilo, fuzz_mbox, fuzz_unpack, fuzz_config;              /* files.c */
fuzz_fn fuzz_vocabulary, fuzz_segment, fuzz_journal, fuzz_uid_map;                   /* stored.c */
fuzz_fn fuzz_imap;                                                                   /* imap.c */

/* Comes first. The targets keep their files in the directory. */
void fuzz_start(const char *dir);
const char *fuzz_dir(void);
/* Writes a file there and returns its path, which lasts until the next call. */
const char *fuzz_write(const char *name, struct ms_bytes content);

/* Stands between the parts of an input that makes several files. */
#define FUZZ_NEXT_PART "\n=part=\n"
/* Takes the first part off the input. */
struct ms_bytes fuzz_take_part(struct ms_bytes *input);

/* The input up to its first NUL. The caller frees it. */
char *fuzz_string(struct ms_bytes input);
/* The input as valid UTF-8 without NUL. The caller frees it. */
char *fuzz_text(struct ms_bytes input);

#define fuzz_assert_ok(call)                    \
    do {                                        \
        struct ms_error err = {};               \
        if ((call) != MS_OK)                    \
            g_error("%s: %s", #call, err.text); \
    } while (0)

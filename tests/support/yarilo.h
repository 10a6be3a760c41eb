/* Scratch stores as yarilo keeps them, and a stand-in for its userdb. */
#pragma once

#include "support/test.h"

/* One folder. The strings last until the test ends. */
struct test_yarilo {
    const char *maildir;   /* holds cur and new */
    const char *index_dir; /* holds yarilo.index */
    const char *guid;
    uint32_t uidvalidity;
};

/* Creates the folder with an empty index. The number, 1 to 255, decides its identity. */
struct test_yarilo test_yarilo_create(const char *maildir, const char *index_dir, uint8_t number);
/* A path in the index's directory: "" for the index itself, ".log" or ".names". */
const char *test_yarilo_file(const struct test_yarilo *folder, const char *suffix);

/* The steps of a delivery, and all three of them. */
const char *test_yarilo_save(const struct test_yarilo *folder, uint32_t uid, const char *message);
void test_yarilo_log_add(const struct test_yarilo *folder, uint32_t uid);
void test_yarilo_name(const struct test_yarilo *folder, uint32_t uid);
const char *test_yarilo_deliver(const struct test_yarilo *folder, uint32_t uid,
                                const char *message);

/* Appends one entry to the log. */
void test_yarilo_log(const struct test_yarilo *folder, uint32_t type, const void *payload,
                     size_t len);
/* Leaves the file where it is. */
void test_yarilo_log_expunge(const struct test_yarilo *folder, uint32_t uid);
void test_yarilo_log_next_uid(const struct test_yarilo *folder, uint32_t next_uid);

/* The two steps of a compaction. The index gets the UIDs `first` to `last`. */
void test_yarilo_write_index(const struct test_yarilo *folder, uint32_t first, uint32_t last);
void test_yarilo_reset_log(const struct test_yarilo *folder);

/* Starts a userdb on loopback that ends with the test, and returns its address. */
const char *test_userdb_start(void);
/* From now on it answers for the user with these bytes, and not NOTFOUND. For "" it stays silent.
 */
void test_userdb_answer(const char *user, const char *answer);

/* A port on 127.0.0.1 that nothing listens on, and that the kernel gives to nobody else. */
uint16_t test_reserve_port(void);

/* What people have made, and no mail can give back: their labels and saved searches, with the key
 * under which the labels know messages. It is kept beside the user's index directory, so it
 * outlives any index.
 *
 * Damage here is MS_FAILED and never MS_CORRUPT, as no rebuild can repair it. */
#pragma once

#include "engine/meta.h"

#define MS_PERSONAL_SUFFIX ".personal"
#define MS_LABELS_MAX 10000 /* and as many aliases */
#define MS_SAVED_NAME_MAX_BYTES 255

/* Touches no file. It is ended with ms_catalog_free(). */
struct ms_catalog *ms_personal_store_new(const char *index_dir);

struct ms_label {
    uint32_t id;
    char *name; /* from ms_label_name(); after a rename, several ids may have it */
};

/* A transaction on the store, and the store's head. A writer may change the members. */
struct ms_personal {
    struct ms_txn *txn; /* NULL for a reader, if nothing was ever stored */
    /* Rises with each commit, to the time in microseconds at least, so that a store that is lost
     * or restored from a backup does not go through the same revisions again. */
    uint64_t revision;
    bool has_key; /* from the first labelled message on; the index then takes it over */
    uint8_t key[MS_IDENTITY_KEY_BYTES];
    uint32_t last_id;
    GArray *labels;      /* of struct ms_label, whose names it owns */
    GHashTable *aliases; /* from a name to the name that it stands for; owns both */
};

/* The caller ends *personal_r, also after a failure. Writers wait for each other. */
enum ms_status ms_personal_read(struct ms_catalog *store, struct ms_personal *personal_r,
                                struct ms_error *err);
enum ms_status ms_personal_write(struct ms_catalog *store, struct ms_personal *personal_r,
                                 struct ms_error *err);
enum ms_status ms_personal_commit(struct ms_personal *personal, struct ms_error *err);
void ms_personal_end(struct ms_personal *personal);
#define MS_AUTO_PERSONAL MS_AUTO(ms_personal_end)

#define MS_OTHER_KEY_TEXT "the index and the labels know messages by different keys"
bool ms_personal_has_other_key(const struct ms_personal *personal, const uint8_t *key);
void ms_personal_set_key(struct ms_personal *personal, const uint8_t *key);

/* Reads and verifies every record. */
enum ms_status ms_personal_check(struct ms_catalog *store, struct ms_error *err);

/* Appends, as uint64_t, the ms_identity_mark() of each message that has the label. */
enum ms_status ms_personal_marks(const struct ms_personal *personal, uint32_t label, GArray *marks,
                                 struct ms_error *err);
/* Gives a message the label or takes it away, and counts in *changed if that is news. */
enum ms_status ms_personal_mark(struct ms_personal *personal, uint32_t label, uint64_t mark,
                                bool has_it, uint32_t *changed, struct ms_error *err);
/* Takes the label from every message. */
enum ms_status ms_personal_unmark_all(struct ms_personal *personal, uint32_t label,
                                      struct ms_error *err);

/* Saved searches. A definition is UTF-8 text that the store, export and import pass on unread. */

/* A NULL definition deletes the search. */
enum ms_status ms_personal_save(struct ms_personal *personal, const char *name,
                                const char *definition, struct ms_error *err);
/* MS_NOT_FOUND if there is none. The caller frees *definition_r. */
enum ms_status ms_personal_saved(const struct ms_personal *personal, const char *name,
                                 char **definition_r, struct ms_error *err);
typedef void ms_saved_fn(void *context, const char *name, const char *definition);
/* Visits them by name. */
enum ms_status ms_personal_each_saved(const struct ms_personal *personal, ms_saved_fn *visit,
                                      void *context, struct ms_error *err);

#include "service/personal/export.h"

#include <inttypes.h>
#include <jansson.h>

#include "service/personal/labelling.h"
#include "service/personal/personal.h"
#include "service/resolve.h"

enum {
    MARKS_PER_LINE = 1000
};

/* Takes over the object. */
static void add_line(GString *lines, json_t *object)
{
    g_autofree char *text = json_dumps(object, JSON_COMPACT);
    g_string_append_printf(lines, "%s\n", text);
    json_decref(object);
}

static void add_head(const struct ms_personal *personal, GString *lines)
{
    json_t *head = json_pack("{si}", "mailseek_export", MS_EXPORT_VERSION);
    if (personal->has_key)
        json_object_set_new(head, "key",
                            json_sprintf("%016" PRIx64 "%016" PRIx64, ms_load_u64(personal->key),
                                         ms_load_u64(personal->key + sizeof(uint64_t))));
    add_line(lines, head);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, personal->aliases);
    for (void *alias, *name; g_hash_table_iter_next(&iter, &alias, &name);)
        add_line(lines, json_pack("{ssss}", "alias", alias, "of", name));
}

static enum ms_status add_label(const struct ms_personal *personal, const struct ms_label *label,
                                GString *lines, struct ms_error *err)
{
    g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    MS_TRY(ms_personal_marks(personal, label->id, marks, err));
    guint next = 0;
    do {
        json_t *messages = json_array();
        for (; next < marks->len && json_array_size(messages) < MARKS_PER_LINE; next++)
            json_array_append_new(
                messages, json_sprintf("%016" PRIx64, g_array_index(marks, uint64_t, next)));
        add_line(lines, json_pack("{ssso}", "label", label->name, "messages", messages));
    } while (next < marks->len);
    return MS_OK;
}

static void add_saved(void *lines, const char *name, const char *definition)
{
    add_line(lines, json_pack("{ssss}", "saved", name, "definition", definition));
}

enum ms_status ms_service_export(struct ms_service *service, const char *user_name, GString *lines,
                                 struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    MS_AUTO_PERSONAL struct ms_personal personal = {};
    MS_TRY(ms_personal_read(user->personal, &personal, err));
    /* A misspelt user must not pass for one who has nothing. */
    if (personal.txn == nullptr)
        MS_TRY(ms_resolve_user(user, err));
    add_head(&personal, lines);
    for (guint i = 0; i < personal.labels->len; i++)
        MS_TRY(
            add_label(&personal, &g_array_index(personal.labels, struct ms_label, i), lines, err));
    return ms_personal_each_saved(&personal, add_saved, lines, err);
}

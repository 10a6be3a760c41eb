/* The data of a kept file is the question, a NUL and the answer. Its name is the question's hash.
 */
#include "service/personal/answers.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/log.h"
#include "service/personal/kept.h"

enum {
    ANSWERS_MAX = 64,
    ANSWER_MAX_BYTES = 1 << 20,
};

static void keep(const char *dir, const char *name, uint64_t state, const char *question,
                 const char *answer)
{
    static struct ms_log_limit limit;
    g_autoptr(GString) data = g_string_append_c(g_string_new(question), '\0');
    g_string_append(data, answer);
    struct ms_error err;
    if (ms_kept_store(dir, name, state, data, &err) != MS_OK)
        ms_log_limited(&limit, MS_LOG_WARN, "cannot keep an answer", "error", err.text, nullptr);
    ms_kept_trim(dir, ANSWERS_MAX);
}

enum ms_status ms_service_answer(struct ms_service *service, const char *user_name,
                                 const char *question, ms_answer_fn *find, void *context,
                                 GString *answer, struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    uint64_t state;
    MS_TRY(ms_user_state(user, &state, err));
    g_autofree char *dir = ms_user_file(user, MS_ANSWERS_DIR);
    size_t len = strlen(question);
    g_autofree char *name = g_strdup_printf("%016" PRIx64, ms_hash(question, len, 0));
    uint64_t kept_state = 0;
    g_autoptr(GString) kept = state != 0 ? ms_kept_load(dir, name, &kept_state) : nullptr;
    if (kept != nullptr && kept_state == state && kept->len > len &&
        strcmp(kept->str, question) == 0) {
        g_string_append(answer, kept->str + len + 1);
        return MS_OK;
    }

    size_t start = answer->len;
    bool is_settled = false;
    enum ms_status status = find(context, answer, &is_settled, err);
    if (state != 0 && is_settled && answer->len - start <= ANSWER_MAX_BYTES) {
        keep(dir, name, state, question, answer->str + start);
    } else if (status == MS_INVALID || status == MS_NOT_FOUND) {
        /* Its saved search or its folder is gone, so no sweep should ask it again. */
        g_autofree char *path = g_build_filename(dir, name, nullptr);
        unlink(path);
    }
    return status;
}

enum ms_status ms_service_kept_questions(struct ms_service *service, const char *user_name,
                                         GPtrArray **questions_r, struct ms_error *err)
{
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    g_autofree char *dir = ms_user_file(user, MS_ANSWERS_DIR);
    g_autoptr(GPtrArray) names = nullptr;
    MS_TRY(ms_list_dir(dir, &names, err));
    *questions_r = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < names->len; i++) {
        uint64_t state;
        g_autoptr(GString) kept = ms_kept_load(dir, names->pdata[i], &state);
        if (kept != nullptr)
            g_ptr_array_add(*questions_r, g_strdup(kept->str));
    }
    return MS_OK;
}

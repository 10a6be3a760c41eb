#include "service/indexing/sweep.h"

#include "service/config/exclusions.h"
#include "service/resolve.h"
#include "service/users/placement.h"
#include "service/users/users.h"

enum ms_status ms_service_list_users(struct ms_service *service, GString *lines,
                                     struct ms_error *err)
{
    g_autoptr(GPtrArray) names = nullptr;
    MS_TRY(ms_users_list(service->config, &names, nullptr, err));
    for (guint i = 0; i < names->len; i++) {
        if (ms_placement_owns(service->config->placement, names->pdata[i]))
            g_string_append_printf(lines, "%s\n", (const char *)names->pdata[i]);
    }
    return MS_OK;
}

struct survey {
    GPtrArray *folders; /* the records of those that the source holds */
    bool some_are_gone;
};

static void survey_clear(struct survey *survey)
{
    g_clear_pointer(&survey->folders, g_ptr_array_unref);
}

static enum ms_status take_survey(struct ms_user *user, const struct ms_snapshot *snapshot,
                                  void *context, struct ms_error *err)
{
    struct survey *survey = context;
    survey_clear(survey);
    MS_TRY(ms_resolve_for_reading(user, snapshot, nullptr, &survey->folders, err));
    if (snapshot->txn == nullptr)
        return MS_OK;
    g_autoptr(GPtrArray) stored = nullptr;
    MS_TRY(ms_mailbox_list(snapshot->txn, &stored, err));
    guint still_there = 0;
    for (guint i = 0; i < survey->folders->len; i++)
        still_there += ((const struct ms_mailbox *)survey->folders->pdata[i])->number != 0;
    survey->some_are_gone = stored->len > still_there;
    return MS_OK;
}

static enum ms_status drop_gone(struct ms_user *user, void *, struct ms_error *err)
{
    return ms_resolve_commit_drop_gone(user, err);
}

/* A slice that may index no UID does just that. */
static enum ms_status drop_vanished(const struct ms_user *user, const struct ms_mailbox *mailbox,
                                    struct ms_error *err)
{
    g_autofree char *name = g_strdup(user->name); /* opening the user replaces its own copy */
    struct ms_mailbox_ref ref = {mailbox->name, mailbox->id.guid, mailbox->id.uidvalidity};
    struct ms_slice_result result;
    return ms_service_index_slice(user->service, name, &ref, &(struct ms_slice){.max_uid = 0},
                                  &result, err);
}

static enum ms_status sweep_folder(struct ms_user *user, const struct ms_mailbox *mailbox,
                                   struct ms_error *err)
{
    bool excluded = ms_exclusions_match(user->service->config, mailbox->name);
    if (excluded && mailbox->indexed.count == 0)
        return MS_OK;
    struct ms_folder *folder;
    MS_TRY(ms_resolve_folder_of(user, mailbox, &folder, err));
    bool changed = mailbox->stamp == 0 || mailbox->stamp != ms_folder_stamp(folder);
    if (excluded)
        return changed ? drop_vanished(user, mailbox, err) : MS_OK;
    if (changed || mailbox->pending.count > 0 || mailbox->retry.count > 0)
        ms_user_request_pass(user, mailbox->name);
    return MS_OK;
}

enum ms_status ms_service_sweep(struct ms_service *service, const char *user_name,
                                struct ms_error *err)
{
    if (!ms_placement_owns(service->config->placement, user_name)) /* since it was listed */
        return MS_OK;
    struct ms_user *user;
    MS_TRY(ms_user_open(service, user_name, &user, err));
    if (user->source == nullptr)
        return MS_OK;
    MS_AUTO(survey_clear) struct survey survey = {};
    MS_TRY(ms_user_read(user, take_survey, &survey, err));
    /* One folder that cannot be read must not keep the others waiting. */
    enum ms_status status = MS_OK;
    for (guint i = 0; i < survey.folders->len; i++) {
        struct ms_error fault;
        if (ms_allow_missing(sweep_folder(user, survey.folders->pdata[i], &fault)) != MS_OK) {
            *err = fault;
            status = fault.status;
        }
    }
    MS_TRY(status);
    return survey.some_are_gone ? ms_user_write(user, drop_gone, nullptr, err) : MS_OK;
}

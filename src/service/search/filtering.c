#include "service/search/filtering.h"

#include "service/personal/labels.h"
#include "service/summary.h"

/* A place among the configured languages, from 1, or 0 if the code is not one of them. */
static uint8_t language_number(const struct ms_config *config, const char *code)
{
    for (size_t i = 0; config->languages[i] != nullptr; i++) {
        if (strcmp(config->languages[i], code) == 0)
            return (uint8_t)(i + 1);
    }
    return 0;
}

static enum ms_status bind_language(struct ms_service *service, struct ms_filter *filter,
                                    struct ms_error *err)
{
    filter->number = language_number(service->config, filter->text);
    if (filter->number == 0)
        return ms_fail(err, MS_INVALID,
                       "lang: tells only the configured languages apart; add this one to "
                       "\"languages\", or to --language");
    return ms_languages_start_detector(service->languages, err);
}

enum ms_status ms_filtering_bind(struct ms_user *user, const struct ms_snapshot *snapshot,
                                 GPtrArray *all, struct ms_query *query, struct ms_error *err)
{
    g_autoptr(GPtrArray) filters = ms_query_filters(query);
    bool is_updated = false;
    for (guint i = 0; i < filters->len; i++) {
        struct ms_filter *filter = filters->pdata[i];
        if (filter->kind == MS_FILTER_LANGUAGE)
            MS_TRY(bind_language(user->service, filter, err));
        if (filter->kind != MS_FILTER_LABEL && filter->kind != MS_FILTER_BOOST)
            continue;
        if (!is_updated)
            MS_TRY(ms_labels_update(user, snapshot, all, err));
        is_updated = true;
        MS_TRY(ms_labels_find(user, filter->text, &filter->members, err));
    }
    return MS_OK;
}

/* As struct ms_facts has them, or NULL for none. Only a part's file name is a field with no name
 * outside the body. */
static char *file_names_of(const struct ms_fields *fields)
{
    GString *names = nullptr;
    for (guint i = 0; i < fields->list->len; i++) {
        const struct ms_field *field = ms_fields_at(fields, i);
        if (field->kind != MS_FIELD_OTHER || field->name_len > 0)
            continue;
        names = names != nullptr ? names : g_string_new(nullptr);
        g_string_append_len(names, fields->text->str + field->start, field->end - field->start);
        g_string_append_c(names, '\n');
    }
    return names != nullptr ? g_string_free(names, FALSE) : nullptr;
}

/* An index into the configured languages: that of the first text part. */
static uint32_t detect_language(const struct ms_service *service, const struct ms_fields *fields)
{
    for (guint i = 0; i < fields->list->len; i++) {
        const struct ms_field *field = ms_fields_at(fields, i);
        if (field->kind == MS_FIELD_BODY)
            return ms_languages_detect(service->languages, fields->text->str + field->start,
                                       field->end - field->start);
    }
    return 0;
}

static bool has_label(const struct ms_facts *facts, const struct ms_filter *filter)
{
    const struct ms_copy *copy = facts->context;
    if (copy->message != 0)
        return ms_bitset_has(filter->members, copy->message);
    return ms_labels_has(copy->user, filter->text, copy->folder, copy->uid, copy->stored);
}

struct ms_facts ms_filtering_facts(const struct ms_query *query, struct ms_copy *copy)
{
    const struct ms_service *service = copy->user->service;
    char *file_names = file_names_of(&service->document.fields);
    struct ms_facts facts = {
        .folder = copy->folder,
        .uid = copy->uid,
        .date = ms_summary_date(copy->mail, copy->stored),
        .size = (uint32_t)copy->stored->len,
        .has_attachment = copy->mail->has_attachment,
        .file_names = file_names != nullptr ? file_names : g_strdup(""),
        .has_label = has_label,
        .context = copy,
    };
    if (ms_query_has_filter(query, MS_FILTER_LANGUAGE))
        facts.language = service->config->languages[detect_language(service, &copy->mail->fields)];
    return facts;
}

void ms_filtering_facts_clear(struct ms_facts *facts)
{
    g_free((char *)facts->file_names);
}

struct ms_traits ms_filtering_traits(struct ms_service *service, const struct ms_mail *mail,
                                     const struct ms_stored_message *stored, char **file_names_r)
{
    struct ms_traits traits = {.size = (uint32_t)stored->len,
                               .has_attachment = mail->has_attachment};
    *file_names_r = file_names_of(&service->document.fields);
    traits.is_partial = *file_names_r != nullptr && strlen(*file_names_r) > MS_FILE_NAMES_MAX_BYTES;
    if (traits.is_partial)
        g_clear_pointer(file_names_r, g_free);
    traits.is_partial |= mail->is_shallow;
    if (service->config->detect_language && !mail->incomplete && !mail->is_shallow)
        traits.language = (uint8_t)(detect_language(service, &mail->fields) + 1);
    return traits;
}

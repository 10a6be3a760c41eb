#include "report.h"

#include <jansson.h>
#include <stdlib.h>

enum ms_status report_ask(const struct session *session, const char *const *request,
                          char ***report_r, struct ms_error *err)
{
    MS_AUTO_REPORT char **report = nullptr;
    struct mailseek_error failure;
    if (mailseek_request(session->client, request, &report, &failure) != MAILSEEK_OK)
        return session_explain(session, &failure, err);
    for (char **field = report; *field != nullptr; field++) {
        if (!g_utf8_validate(*field, -1, nullptr))
            return ms_fail(err, MS_FAILED, "the reply to %s is not UTF-8", request[0]);
    }
    if (report_r != nullptr)
        *report_r = g_steal_pointer(&report);
    return MS_OK;
}

void report_free(char ***report)
{
    g_clear_pointer(report, free);
}

static const char *value_of(const char *field, const char *key)
{
    size_t len = strlen(key);
    return strncmp(field, key, len) == 0 && field[len] == '=' ? field + len + 1 : nullptr;
}

static char **find_opener(char **field, const char *opener)
{
    while (*field != nullptr && value_of(*field, opener) == nullptr)
        field++;
    return field;
}

struct record report_head(char **report, const char *opener)
{
    return (struct record){report, find_opener(report, opener), opener};
}

bool record_next(struct record *record)
{
    if (*record->end == nullptr)
        return false;
    record->first = record->end;
    record->end = find_opener(record->first + 1, record->opener);
    return true;
}

const char *record_find(const struct record *record, const char *key)
{
    const char *value = nullptr;
    for (char **field = record->first; value == nullptr && field < record->end; field++)
        value = value_of(*field, key);
    return value;
}

const char *record_text(const struct record *record, const char *key)
{
    const char *value = record_find(record, key);
    return value != nullptr ? value : "";
}

int64_t record_number(const struct record *record, const char *key)
{
    return g_ascii_strtoll(record_text(record, key), nullptr, 10);
}

bool record_has(const struct record *record, const char *key, const char *value)
{
    return g_strcmp0(record_find(record, key), value) == 0;
}

json_t *record_json(const struct record *record, const char *const *numbers)
{
    json_t *object = json_object();
    for (char **field = record->first; field < record->end; field++) {
        g_autofree char *key = g_strndup(*field, strcspn(*field, "="));
        json_object_set_new(object, key,
                            g_strv_contains(numbers, key) ? json_integer(record_number(record, key))
                                                          : json_string(value_of(*field, key)));
    }
    return object;
}

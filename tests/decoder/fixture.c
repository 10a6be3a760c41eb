#include "fixture.h"

#include "base/log.h"

struct ms_decoder_settings settings = {
    .builtin_program = DECODER_PROGRAM, .max_attempts = 1, .timeout_secs = 60};

struct ms_decoder *decoder;

void decoder_open(const char *driver)
{
    ms_log_set_level(MS_LOG_OFF);
    settings.driver = (char *)driver;
    assert_ok(ms_decoder_settings_check(&settings, &err));
    ms_decoder_free(&decoder);
    decoder = ms_decoder_new(&settings);
}

const char *read_part(struct ms_attachment part, const struct ms_patience *patience)
{
    static const char *const marks[] = {
        [MS_READING_DONE] = "", [MS_READING_LOST] = "(lost) ", [MS_READING_DELAYED] = "(delayed) "};
    struct ms_attachment_text result = ms_decoder_read(
        decoder, &part,
        patience != nullptr ? *patience : (struct ms_patience){.deadline = INT64_MAX});
    GString *shown = g_string_new(marks[result.reading]);
    for (size_t i = 0; i < result.text.len; i++) {
        if (!g_ascii_isspace(result.text.data[i]))
            g_string_append_c(shown, result.text.data[i]);
        else if (shown->len > 0 && shown->str[shown->len - 1] != ' ')
            g_string_append_c(shown, ' ');
    }
    ck_assert(g_utf8_validate_len(shown->str, shown->len, nullptr));
    return test_keep(g_strchomp(g_string_free(shown, FALSE)));
}

const char *read_text(const char *data)
{
    return read_part(part_of("application/pdf", "", data), nullptr);
}

#include "decoder/decoder.h"

#include "base/log.h"
#include "base/scope.h"
#include "decoder/cache.h"
#include "decoder/driver.h"

enum {
    CACHE_BYTES = 16 << 20,
    MAX_LABEL_BYTES = 255, /* of a media type or a file name */
    /* A part is given up when it has failed this often, a pause apart, and the decoder works. */
    MAX_FAILURES = 3,
    /* One large document says nothing about a decoder; this many in a row show that it is slow. */
    MAX_OVERRUNS = 2,
};

constexpr GTimeSpan FIRST_RETRY_DELAY = 200 * G_TIME_SPAN_MILLISECOND;

struct ms_decoder {
    const struct ms_decoder_settings *settings;
    const struct ms_decoder_driver *driver;
    unsigned attempts;
    int64_t timeout;
    GHashTable *wanted;
    struct ms_part_cache cache;
    bool holds;

    bool is_down;
    int64_t down_until;
    unsigned overruns;  /* callers in a row whose patience ran out */
    int64_t slow_until; /* till then, a caller with no more patience than those is turned away */
    int64_t slow_span;
};

struct ms_decoder *ms_decoder_new(const struct ms_decoder_settings *settings)
{
    const struct ms_decoder_driver *driver = ms_decoder_driver_find(settings->driver);
    if (driver == nullptr)
        return nullptr;
    struct ms_decoder *decoder = g_new(struct ms_decoder, 1);
    *decoder = (struct ms_decoder){
        .settings = settings,
        .driver = driver,
        .attempts = driver->retries ? settings->max_attempts : 1,
        .timeout = settings->timeout_secs * G_TIME_SPAN_SECOND,
    };
    ms_part_cache_init(&decoder->cache);
    return decoder;
}

void ms_decoder_free(struct ms_decoder **decoder)
{
    if (*decoder == nullptr)
        return;
    ms_part_cache_clear(&(*decoder)->cache);
    g_clear_pointer(&(*decoder)->wanted, g_hash_table_unref);
    g_clear_pointer(decoder, g_free);
}

int64_t ms_decoder_longest_wait(const struct ms_decoder *decoder)
{
    /* Each attempt with the delay before it, and a probe. */
    return (decoder->attempts + 1) * decoder->timeout + (FIRST_RETRY_DELAY << decoder->attempts);
}

bool ms_decoder_is_down(const struct ms_decoder *decoder)
{
    return g_get_monotonic_time() < decoder->down_until;
}

void ms_decoder_hold(struct ms_decoder *decoder, bool hold)
{
    decoder->holds = hold;
    if (!hold)
        ms_part_cache_trim(&decoder->cache, CACHE_BYTES);
}

static int64_t end_of_pause(const struct ms_decoder *decoder)
{
    return g_get_monotonic_time() + decoder->settings->pause_ms * G_TIME_SPAN_MILLISECOND;
}

static void note_down(struct ms_decoder *decoder, const struct ms_error *cause)
{
    if (!decoder->is_down)
        ms_log(MS_LOG_WARN, "decoder is down", "driver", decoder->driver->name, "error",
               cause->text, nullptr);
    decoder->is_down = true;
    decoder->down_until = end_of_pause(decoder);
}

static void note_working(struct ms_decoder *decoder)
{
    if (decoder->is_down)
        ms_log(MS_LOG_INFO, "decoder is back", "driver", decoder->driver->name, nullptr);
    decoder->is_down = false;
    decoder->overruns = 0;
}

static void note_overrun(struct ms_decoder *decoder, int64_t span)
{
    if (++decoder->overruns < MAX_OVERRUNS)
        return;
    decoder->slow_until = end_of_pause(decoder);
    decoder->slow_span = span;
}

static bool is_fault(enum ms_decoded decoded)
{
    return decoded == MS_DECODED_FAILED || decoded == MS_DECODED_DOWN;
}

static enum ms_decoded attempt(struct ms_decoder *decoder, struct ms_decode_job *job,
                               struct ms_patience patience)
{
    g_string_truncate(job->text, 0);
    job->patience = ms_patience_within(patience, decoder->timeout);
    return decoder->driver->decode(job);
}

static enum ms_decoded attempt_repeatedly(struct ms_decoder *decoder, struct ms_decode_job *job,
                                          struct ms_patience patience)
{
    enum ms_decoded decoded = attempt(decoder, job, patience);
    for (unsigned made = 1; made < decoder->attempts && is_fault(decoded); made++) {
        int64_t delay = FIRST_RETRY_DELAY << (made - 1);
        struct ms_patience rest = ms_patience_within(patience, delay);
        if (rest.deadline == patience.deadline)
            break;
        while (!ms_patience_is_over(rest))
            g_usleep(ms_patience_step_ms(rest) * G_TIME_SPAN_MILLISECOND);
        decoded = attempt(decoder, job, patience);
    }
    return decoded;
}

/* Tells a decoder that fails on one part from one that fails on everything. */
static bool passes_probe(struct ms_decoder *decoder, struct ms_decode_job *job,
                         struct ms_patience patience)
{
    static const uint8_t sample[] = "mailseek\n";
    struct ms_attachment part = job->part;
    job->part = (struct ms_attachment){"text/plain", "probe.txt", {sample, sizeof sample - 1}};
    bool passes = !is_fault(attempt(decoder, job, patience));
    job->part = part;
    return passes;
}

static void settle(struct ms_decoder *decoder, struct ms_known_part *known, enum ms_reading reading,
                   const struct ms_decode_job *job)
{
    note_working(decoder);
    if (reading == MS_READING_LOST)
        ms_log(MS_LOG_WARN, "decoder cannot read a part", "driver", decoder->driver->name, "error",
               job->err.text, nullptr);
    ms_part_cache_settle(&decoder->cache, known, reading,
                         g_utf8_make_valid(job->text->str, (gssize)job->text->len));
}

static void note_failure(struct ms_decoder *decoder, struct ms_known_part *known,
                         enum ms_decoded decoded, struct ms_decode_job *job,
                         struct ms_patience patience)
{
    if (decoded == MS_DECODED_DOWN) {
        note_down(decoder, &job->err);
        return;
    }
    if (decoded == MS_DECODED_FAILED && !known->is_suspect && !passes_probe(decoder, job, patience))
        note_down(decoder, &job->err);
    g_string_truncate(job->text, 0);
    known->is_suspect |= decoded == MS_DECODED_FAILED;
    known->paused_until = end_of_pause(decoder);
    if (++known->failures >= MAX_FAILURES)
        settle(decoder, known, MS_READING_LOST, job);
}

/* Returns why the part stays delayed, if it does. */
static const char *decode(struct ms_decoder *decoder, struct ms_known_part *known,
                          const struct ms_attachment *part, struct ms_patience patience)
{
    int64_t now = g_get_monotonic_time();
    int64_t span = patience.deadline - now;
    if (now < decoder->down_until)
        return "the decoder is down";
    if (now < known->paused_until)
        return "the decoder failed on a part";
    if (ms_patience_is_over(patience) ||
        (now < decoder->slow_until && span / 2 <= decoder->slow_span))
        return "the decoder is slow";

    g_autoptr(GString) text = g_string_new(nullptr);
    struct ms_decode_job job = {decoder->settings, *part, .text = text, .wanted = &decoder->wanted};
    /* The probe goes first, so that a part that brings the decoder down gets the blame. */
    enum ms_decoded decoded = MS_DECODED_DOWN;
    if (!known->is_suspect || passes_probe(decoder, &job, patience))
        decoded = attempt_repeatedly(decoder, &job, patience);
    if (decoded != MS_DECODED_TEXT && ms_patience_is_over(patience)) {
        note_overrun(decoder, span);
        return "the decoder is slow";
    }
    if (decoded == MS_DECODED_TEXT || decoded == MS_DECODED_UNREADABLE)
        settle(decoder, known, decoded == MS_DECODED_TEXT ? MS_READING_DONE : MS_READING_LOST,
               &job);
    else
        note_failure(decoder, known, decoded, &job, patience);
    return decoder->is_down ? "the decoder is down" : "the decoder failed on a part";
}

/* A sender's text as it may stand in a protocol line or a header. A long one keeps its end, where
 * a file name has its extension. */
static char *clean_label(const char *label)
{
    size_t len = strlen(label);
    char *clean = g_utf8_make_valid(label + (len - MIN(len, MAX_LABEL_BYTES)), -1);
    for (char *c = clean; *c != '\0'; c++) {
        if (g_ascii_iscntrl(*c))
            *c = '_';
    }
    return clean;
}

/* The part as drivers get it. The caller clears it. */
static struct ms_attachment clean_part(const struct ms_decoder *decoder,
                                       const struct ms_attachment *part)
{
    struct ms_attachment clean = {clean_label(part->type), clean_label(part->name), part->data};
    if (decoder->settings->max_size != 0)
        clean.data.len = MIN(clean.data.len, decoder->settings->max_size);
    return clean;
}

static void cleaned_part_clear(struct ms_attachment *part)
{
    g_free((char *)part->type);
    g_free((char *)part->name);
}

void ms_decoder_learn(struct ms_decoder *decoder, const struct ms_attachment *part,
                      enum ms_reading reading, const char *text)
{
    MS_AUTO(cleaned_part_clear) struct ms_attachment clean = clean_part(decoder, part);
    struct ms_known_part *known = ms_part_cache_get(&decoder->cache, &clean);
    if (known->reading == MS_READING_DELAYED)
        ms_part_cache_settle(&decoder->cache, known, reading,
                             g_strdup(text != nullptr ? text : ""));
}

struct ms_attachment_text ms_decoder_read(struct ms_decoder *decoder,
                                          const struct ms_attachment *part,
                                          struct ms_patience patience)
{
    MS_AUTO(cleaned_part_clear) struct ms_attachment clean = clean_part(decoder, part);
    if (decoder->driver->accepts != nullptr && !decoder->driver->accepts(&clean, decoder->wanted))
        return (struct ms_attachment_text){MS_READING_DONE, {nullptr, 0}, nullptr};

    struct ms_known_part *known = ms_part_cache_get(&decoder->cache, &clean);
    if (!decoder->holds)
        ms_part_cache_trim(&decoder->cache, CACHE_BYTES);
    const char *delay =
        known->reading == MS_READING_DELAYED ? decode(decoder, known, &clean, patience) : nullptr;
    return (struct ms_attachment_text){
        .reading = known->reading,
        .text = {(const uint8_t *)known->text, known->len},
        .cause = known->reading == MS_READING_LOST ? "the decoder cannot read a part" : delay,
    };
}

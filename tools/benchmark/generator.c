/* Each aspect of a message has a random stream of its own, so a reply can produce the subject, the
 * Message-ID and the text of an earlier message again, and nothing is kept between messages. */
#include "generator.h"

#include <math.h>

#include "base/bytes.h"
#include "prose.h"

#define REPLY_DISTANCE 50 /* messages back, at most */
#define MAX_QUOTED 3      /* earlier messages in one reply */
#define SENDERS 5000
#define SENDERS_PER_DOMAIN 10
#define FIRST_DATE 1700000000
#define SECONDS_APART 300
#define MIN_ATTACHMENT_BYTES 4000
#define NEWSLETTER_LENGTH 2 /* times that of other mail */
#define BASE64_LINE_BYTES 57
#define SIGNATURE_BYTES 256
#define DIGEST_BYTES 32
#define TOKEN_BYTES 12

/* Shares are in percent. */
struct style {
    const char *name;
    int words; /* the median of a message's own text */
    int non_latin;
    int replies;
    int html;
    int newsletters;
    int attachments;
    int max_attachment_bytes;
    bool relayed; /* with signatures and Received headers */
};

static const struct style styles[] = {
    {"modern", 70, 8, 40, 60, 15, 5, 100000, true},
    {"non-latin", 70, 100, 40, 60, 15, 5, 100000, true},
    {"newsletters", 250, 8, 0, 100, 100, 0, 0, true},
    {"attachments", 70, 8, 40, 60, 0, 60, 4000000, true},
    {"short", 12, 8, 0, 0, 0, 0, 0, false},
};

enum aspect {
    ASPECT_THREAD,
    ASPECT_TOPIC,
    ASPECT_ID,
    ASPECT_TEXT,
    ASPECT_REST
};

struct message {
    const struct recipe *recipe;
    uint32_t thread[1 + MAX_QUOTED]; /* its own number, then those that it quotes */
    size_t thread_len;
    uint32_t root;
    enum script script;
    bool newsletter;
    uint32_t sender;
    char *date;
    GRand *rand;
    GString *out;
};

enum ms_status style_find(const char *name, const struct style **style_r, struct ms_error *err)
{
    g_autoptr(GString) known = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(styles); i++) {
        *style_r = &styles[i];
        if (strcmp(name, styles[i].name) == 0)
            return MS_OK;
        g_string_append_printf(known, " %s", styles[i].name);
    }
    return ms_fail(err, MS_INVALID, "no style %s; the styles are:%s", name, known->str);
}

const char *style_name(const struct style *style)
{
    return style->name;
}

static uint64_t hash_of(const struct recipe *recipe, uint32_t number, enum aspect aspect)
{
    const uint32_t key[] = {number, aspect};
    return ms_hash(key, sizeof key, recipe->seed);
}

static GRand *stream_of(const struct recipe *recipe, uint32_t number, enum aspect aspect)
{
    return g_rand_new_with_seed((guint32)hash_of(recipe, number, aspect));
}

static bool chance(GRand *rand, int percent)
{
    return g_rand_int_range(rand, 0, 100) < percent;
}

/* Small numbers are the likelier: each doubling is as likely as the one before. */
static uint32_t skewed(GRand *rand, double least, double most)
{
    return (uint32_t)(least * pow(most / least, g_rand_double(rand)));
}

/* The message that this one answers, or 0. */
static uint32_t parent_of(const struct recipe *recipe, uint32_t number)
{
    uint64_t hash = hash_of(recipe, number, ASPECT_THREAD);
    uint32_t distance = 1 + (uint32_t)(hash / 100 % REPLY_DISTANCE);
    return (int)(hash % 100) < recipe->style->replies && distance < number ? number - distance : 0;
}

/* Random bytes. Each line but the first starts with `indent`, and the last has no end. */
static void append_base64(struct message *message, size_t bytes, const char *indent)
{
    while (bytes > 0) {
        guint32 random[BASE64_LINE_BYTES / sizeof(guint32) + 1];
        size_t len = MIN(bytes, BASE64_LINE_BYTES);
        for (size_t i = 0; i <= len / sizeof *random; i++)
            random[i] = g_rand_int(message->rand);
        g_autofree char *line = g_base64_encode((const guchar *)random, len);
        g_string_append(message->out, line);
        bytes -= len;
        if (bytes > 0)
            g_string_append(g_string_append_c(message->out, '\n'), indent);
    }
}

static void append_domain(struct message *message, const char *before, const char *after)
{
    g_string_append_printf(message->out, "%sd%u." GENERATED_SENDER_WORD ".com%s", before,
                           message->sender / SENDERS_PER_DOMAIN, after);
}

static void append_signature(struct message *message, const char *opening, bool covers_body)
{
    append_domain(message, opening, "; s=mail;\n\t");
    if (covers_body) {
        g_string_append(message->out,
                        "h=from:to:subject:date:message-id:mime-version:content-type;\n\tbh=");
        append_base64(message, DIGEST_BYTES, "");
        g_string_append(message->out, ";\n\t");
    }
    g_string_append(message->out, "b=");
    append_base64(message, SIGNATURE_BYTES, "\t ");
    g_string_append_c(message->out, '\n');
}

static void append_transport(struct message *message)
{
    for (int hop = g_rand_int_range(message->rand, 2, 5); hop > 0; hop--) {
        append_domain(message, "Received: from out.", " ");
        guint32 host = g_rand_int(message->rand) % 254 + 1;
        g_string_append_printf(message->out,
                               "([192.0.2.%u])\n\tby mx%d.example.org (Postfix) with ESMTPS id "
                               "%08X\n\tfor <user1@example.org>; %s\n",
                               host, hop, g_rand_int(message->rand), message->date);
    }
    append_signature(message, "ARC-Seal: i=1; a=rsa-sha256; cv=none; d=", false);
    append_signature(message, "ARC-Message-Signature: i=1; a=rsa-sha256; c=relaxed; d=", true);
    append_domain(message,
                  "ARC-Authentication-Results: i=1; mx1.example.org;\n\tspf=pass; dmarc=pass; "
                  "dkim=pass header.d=",
                  "\n");
    append_signature(message, "DKIM-Signature: v=1; a=rsa-sha256; c=relaxed/relaxed; d=", true);
}

static void append_id(struct message *message, const char *before, uint32_t number)
{
    g_string_append_printf(message->out, "%s <%016" G_GINT64_MODIFIER "x@mail.example.com>\n",
                           before, hash_of(message->recipe, number, ASPECT_ID));
}

static void append_subject(struct message *message, GRand *topic)
{
    g_autoptr(GString) subject = g_string_new(message->thread_len > 1 ? "Re: " : "");
    prose_words(topic, message->script, g_rand_int_range(topic, 2, 8), subject);
    if (g_str_is_ascii(subject->str)) {
        g_string_append_printf(message->out, "Subject: %s\n", subject->str);
        return;
    }
    g_autofree char *encoded = g_base64_encode((const guchar *)subject->str, subject->len);
    g_string_append_printf(message->out, "Subject: =?UTF-8?B?%s?=\n", encoded);
}

static void append_headers(struct message *message, GRand *topic)
{
    if (message->recipe->style->relayed)
        append_transport(message);
    g_autoptr(GRand) sender = g_rand_new_with_seed(message->sender);
    g_string_append(message->out, "From: ");
    prose_words(sender, SCRIPT_ASCII, 2, message->out);
    g_string_append_printf(message->out, " <sender%u", message->sender);
    append_domain(message, "@", ">\nTo: user1@example.org\nMIME-Version: 1.0\n");
    g_string_append_printf(message->out, "Date: %s\n", message->date);
    append_subject(message, topic);
    append_id(message, "Message-ID:", message->thread[0]);
    if (message->thread_len > 1)
        append_id(message, "In-Reply-To:", message->thread[1]);
    for (size_t i = message->thread_len - 1; i > 0; i--)
        append_id(message, i == message->thread_len - 1 ? "References:" : "", message->thread[i]);
}

/* The message's own words, then those of the thread, each quoted one level deeper. */
static GString *text_of(const struct message *message)
{
    GString *text = g_string_new(nullptr);
    for (size_t i = message->thread_len; i-- > 0;) {
        g_autoptr(GRand) rand = stream_of(message->recipe, message->thread[i], ASPECT_TEXT);
        double median = message->recipe->style->words;
        if (message->newsletter && message->thread[i] == message->root)
            median *= NEWSLETTER_LENGTH;
        g_autoptr(GString) own = g_string_new(nullptr);
        prose_paragraphs(rand, message->script, (int)skewed(rand, median / 5, median * 5), own);
        g_string_append_c(own, '\n');
        for (const char *line = text->str, *end; (end = strchr(line, '\n')); line = end + 1)
            g_string_append_len(g_string_append(own, "> "), line, end + 1 - line);
        g_string_assign(text, own->str);
    }
    return text;
}

static void append_tracking_link(struct message *message)
{
    append_domain(message, "https://click.", "/c/");
    append_base64(message, TOKEN_BYTES, "");
    g_string_append(message->out, "?utm_source=mail");
}

static void append_text_type(struct message *message, const char *subtype)
{
    g_string_append_printf(
        message->out, "Content-Type: text/%s; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n\n",
        subtype);
}

static void append_plain(struct message *message, const GString *text)
{
    append_text_type(message, "plain");
    g_string_append(message->out, text->str);
    if (message->newsletter) {
        g_string_append(message->out, "Unsubscribe: ");
        append_tracking_link(message);
        g_string_append_c(message->out, '\n');
    }
}

static void append_html_paragraph(struct message *message, const char *paragraph)
{
    g_autofree char *escaped = g_markup_escape_text(paragraph, -1);
    if (!message->newsletter) {
        g_string_append_printf(message->out, "<div dir=\"ltr\">%s</div><br>\n", escaped);
        return;
    }
    g_string_append_printf(
        message->out,
        "<table role=\"presentation\" width=\"100%%\" cellpadding=\"0\" cellspacing=\"0\"><tr>\n"
        "<td style=\"padding:12px 24px;font-family:Helvetica,Arial,sans-serif;font-size:15px;"
        "line-height:22px;color:#333333\">%s\n<a style=\"color:#0055cc\" href=\"",
        escaped);
    append_tracking_link(message);
    g_string_append(message->out, "\">Read&nbsp;more</a></td></tr></table>\n");
}

static void append_alternatives(struct message *message, const GString *text)
{
    g_string_append(message->out, "Content-Type: multipart/alternative; boundary=alt\n\n--alt\n");
    append_plain(message, text);
    g_string_append(message->out, "--alt\n");
    append_text_type(message, "html");
    g_string_append(message->out,
                    "<html><head><style>body{margin:0;padding:0}</style></head><body>\n");
    g_auto(GStrv) paragraphs = g_strsplit(text->str, "\n\n", -1);
    for (char **paragraph = paragraphs; *paragraph != nullptr && **paragraph != '\0'; paragraph++)
        append_html_paragraph(message, *paragraph);
    g_string_append(message->out, "</body></html>\n--alt--\n");
}

static void append_attachment(struct message *message)
{
    g_string_append(message->out, "--mix\nContent-Type: image/jpeg\n"
                                  "Content-Transfer-Encoding: base64\n"
                                  "Content-Disposition: attachment; filename=\"");
    prose_words(message->rand, SCRIPT_ASCII, 2, message->out);
    g_string_append(message->out, ".jpg\"\n\n");
    int most = message->recipe->style->max_attachment_bytes;
    append_base64(message, skewed(message->rand, MIN_ATTACHMENT_BYTES, most), "");
    g_string_append(message->out, "\n--mix--\n");
}

static void append_content(struct message *message)
{
    const struct style *style = message->recipe->style;
    g_autoptr(GString) text = text_of(message);
    bool attachment = chance(message->rand, style->attachments);
    if (attachment)
        g_string_append(message->out, "Content-Type: multipart/mixed; boundary=mix\n\n--mix\n");
    if (message->newsletter || chance(message->rand, style->html))
        append_alternatives(message, text);
    else
        append_plain(message, text);
    if (attachment)
        append_attachment(message);
}

static enum script draw_script(GRand *topic, const struct style *style)
{
    if (chance(topic, style->non_latin))
        return (enum script)g_rand_int_range(topic, SCRIPT_ACCENTED + 1, SCRIPT_COUNT);
    return chance(topic, 10) ? SCRIPT_ACCENTED : SCRIPT_ASCII;
}

void generate_message(const struct recipe *recipe, uint32_t number, GString *out)
{
    g_autoptr(GRand) rand = stream_of(recipe, number, ASPECT_REST);
    g_autoptr(GDateTime) sent =
        g_date_time_new_from_unix_utc(FIRST_DATE + (gint64)number * SECONDS_APART);
    g_autofree char *date = g_date_time_format(sent, "%a, %d %b %Y %T +0000");
    struct message message = {.recipe = recipe, .date = date, .rand = rand, .out = out};
    for (uint32_t earlier = number; earlier != 0; earlier = parent_of(recipe, earlier)) {
        message.root = earlier;
        if (message.thread_len < G_N_ELEMENTS(message.thread))
            message.thread[message.thread_len++] = earlier;
    }
    g_autoptr(GRand) topic = stream_of(recipe, message.root, ASPECT_TOPIC);
    message.script = draw_script(topic, recipe->style);
    message.newsletter = chance(topic, recipe->style->newsletters);
    message.sender = skewed(rand, 1, SENDERS);
    append_headers(&message, topic);
    append_content(&message);
}

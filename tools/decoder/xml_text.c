#include "xml_text.h"

#include <expat.h>

#include "decoder/settings.h"

enum {
    MAX_DEPTH = 1000,
    /* Expat reads an unfinished tag again with each piece of input, which is quadratic. */
    MAX_TAG_BYTES = 16 << 20,
};

struct xml_text {
    const struct xml_rules *rules;
    void *context;
    GString *out;
    XML_Parser parser;
    unsigned depth;
    unsigned text_from; /* the depth of the outermost such element, or 0 */
    unsigned skip_from;
    size_t silent_bytes; /* fed since the last event */
    const char *refusal;
};

void text_append(GString *out, const char *text, size_t len)
{
    g_string_append_len(out, text, (gssize)MIN(len, MS_DECODER_MAX_TEXT - out->len));
}

static const char *local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon != nullptr ? colon + 1 : name;
}

static void refuse(struct xml_text *xml, const char *refusal)
{
    xml->refusal = refusal;
    XML_StopParser(xml->parser, XML_FALSE);
}

static void break_if_listed(struct xml_text *xml, const char *name)
{
    GString *out = xml->out;
    if (out->len > 0 && out->str[out->len - 1] != '\n' && g_strv_contains(xml->rules->breaks, name))
        text_append(out, "\n", 1);
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct xml_text *xml = context;
    xml->silent_bytes = 0;
    if (++xml->depth > MAX_DEPTH)
        refuse(xml, "elements are nested too deeply");
    name = local_name(name);
    if (xml->skip_from == 0 && g_strv_contains(xml->rules->skipped, name))
        xml->skip_from = xml->depth;
    if (xml->skip_from != 0)
        return;
    if (xml->text_from == 0 && g_strv_contains(xml->rules->text, name))
        xml->text_from = xml->depth;
    break_if_listed(xml, name);
    if (xml->rules->on_start != nullptr)
        xml->rules->on_start(xml->context, name, attributes);
}

static void on_end(void *context, const char *name)
{
    struct xml_text *xml = context;
    if (xml->skip_from == 0) {
        if (xml->rules->on_end != nullptr)
            xml->rules->on_end(xml->context, local_name(name));
        break_if_listed(xml, local_name(name));
    }
    if (xml->skip_from == xml->depth)
        xml->skip_from = 0;
    if (xml->text_from == xml->depth)
        xml->text_from = 0;
    xml->depth--;
}

static void on_text(void *context, const char *text, int len)
{
    struct xml_text *xml = context;
    xml->silent_bytes = 0;
    if (xml->text_from != 0 && xml->skip_from == 0)
        text_append(xml->out, text, (size_t)len);
}

/* No office program writes an internal subset, and without one there is nothing to expand. */
static void on_doctype(void *context, [[maybe_unused]] const char *name,
                       [[maybe_unused]] const char *system_id,
                       [[maybe_unused]] const char *public_id, int has_internal_subset)
{
    if (has_internal_subset)
        refuse(context, "it may define entities");
}

struct xml_text *xml_text_new(const struct xml_rules *rules, void *context, GString *out)
{
    struct xml_text *xml = g_new(struct xml_text, 1);
    *xml = (struct xml_text){rules, context, out, .parser = XML_ParserCreate(nullptr)};
    if (xml->parser == nullptr)
        g_error("out of memory");
    XML_SetUserData(xml->parser, xml);
    XML_SetElementHandler(xml->parser, on_start, on_end);
    XML_SetCharacterDataHandler(xml->parser, on_text);
    XML_SetStartDoctypeDeclHandler(xml->parser, on_doctype);
    return xml;
}

void xml_text_free(struct xml_text **xml)
{
    if (*xml != nullptr)
        XML_ParserFree((*xml)->parser);
    g_clear_pointer(xml, g_free);
}

enum ms_status xml_text_feed(struct xml_text *xml, const char *data, size_t len,
                             struct ms_error *err)
{
    xml->silent_bytes += len;
    if (xml->silent_bytes > MAX_TAG_BYTES)
        return ms_fail(err, MS_INVALID, "bad XML: a tag is too long");
    if (XML_Parse(xml->parser, data, (int)len, len == 0) == XML_STATUS_OK)
        return MS_OK;
    return ms_fail(err, MS_INVALID, "bad XML: %s",
                   xml->refusal != nullptr ? xml->refusal
                                           : XML_ErrorString(XML_GetErrorCode(xml->parser)));
}

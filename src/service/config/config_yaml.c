#include "service/config/config_yaml.h"

#include <fcntl.h>

#include "base/scope.h"

enum {
    MAX_FILE_BYTES = 256 * 1024,
    MAX_NESTING = 64,
};

struct input {
    const char *path;
    GString *text;
};

/* Reads to the end, so that a pipe serves as well as a file. */
static enum ms_status read_text(const struct input *input, struct ms_error *err)
{
    MS_AUTO_FD int fd = open(input->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return ms_fail_errno(err, "open %s", input->path);
    char block[4096];
    for (ssize_t len; (len = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) != 0;) {
        if (len < 0)
            return ms_fail_errno(err, "read %s", input->path);
        g_string_append_len(input->text, block, len);
        if (input->text->len > MAX_FILE_BYTES)
            return ms_fail(err, MS_LIMIT, "%s: a configuration file has at most %d KB", input->path,
                           MAX_FILE_BYTES / 1024);
    }
    return MS_OK;
}

static void parser_start(yaml_parser_t *parser, const struct input *input)
{
    if (!yaml_parser_initialize(parser))
        g_error("out of memory");
    yaml_parser_set_input_string(parser, (const yaml_char_t *)input->text->str, input->text->len);
}

static size_t line_at_offset(const GString *text, size_t offset)
{
    size_t line = 0;
    for (size_t i = 0; i < MIN(offset, text->len); i++)
        line += text->str[i] == '\n';
    return line;
}

/* Names what an editor does not show. The parser may stumble a line later than the cause. */
static enum ms_status check_blanks(const struct input *input, size_t last_line,
                                   struct ms_error *err)
{
    g_auto(GStrv) lines = g_strsplit(input->text->str, "\n", -1);
    for (size_t i = 0; i <= last_line && lines[i] != nullptr; i++) {
        char *line = lines[i];
        line[strcspn(line, "#")] = '\0';
        if (i == last_line && line[strspn(line, " ")] == '\t')
            return ms_fail(err, MS_INVALID, "%s:%zu: YAML is indented with spaces, not tabs",
                           input->path, i + 1);
        if (strstr(line, "\u00a0") != nullptr)
            return ms_fail(err, MS_INVALID, "%s:%zu: a no-break space; type a plain one instead",
                           input->path, i + 1);
    }
    return MS_OK;
}

/* For [::1]:9106, *Junk, %u or "\Junk", which mean something else to YAML. */
static bool needs_quotes(const struct input *input, size_t line)
{
    g_auto(GStrv) lines = g_strsplit(input->text->str, "\n", -1);
    return line < g_strv_length(lines) &&
           g_regex_match_simple("[ \\[,][*%]|\\[[0-9a-f]*:|\"[^\"]*\\\\", lines[line], G_REGEX_RAW,
                                0);
}

static enum ms_status syntax_error(const struct input *input, const yaml_parser_t *parser,
                                   struct ms_error *err)
{
    if (parser->error == YAML_READER_ERROR)
        return ms_fail(err, MS_INVALID, "%s:%zu: %s; save the file as plain UTF-8 text",
                       input->path, line_at_offset(input->text, parser->problem_offset) + 1,
                       parser->problem);
    size_t line = parser->problem_mark.line;
    MS_TRY(check_blanks(input, line, err));
    if (needs_quotes(input, line))
        return ms_fail(err, MS_INVALID,
                       "%s:%zu: not valid YAML: %s; put the value in 'single quotes'", input->path,
                       line + 1, parser->problem);
    if (parser->context != nullptr)
        return ms_fail(err, MS_INVALID, "%s:%zu: not valid YAML: %s (%s from line %zu)",
                       input->path, line + 1, parser->problem, parser->context,
                       parser->context_mark.line + 1);
    return ms_fail(err, MS_INVALID, "%s:%zu: not valid YAML: %s", input->path, line + 1,
                   parser->problem);
}

/* libyaml's loader takes quadratic time on deep nesting, and passes over all but one document. */
static enum ms_status check_shape(const struct input *input, struct ms_error *err)
{
    MS_AUTO(yaml_parser_delete) yaml_parser_t parser;
    parser_start(&parser, input);
    int depth = 0;
    int documents = 0;
    for (;;) {
        MS_AUTO(yaml_event_delete) yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event))
            return syntax_error(input, &parser, err);
        if (event.type == YAML_STREAM_END_EVENT)
            return MS_OK;
        documents += event.type == YAML_DOCUMENT_START_EVENT;
        depth += event.type == YAML_MAPPING_START_EVENT || event.type == YAML_SEQUENCE_START_EVENT;
        depth -= event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT;
        size_t line = event.start_mark.line + 1;
        if (depth > MAX_NESTING)
            return ms_fail(err, MS_LIMIT, "%s:%zu: nested more than %d deep", input->path, line,
                           MAX_NESTING);
        if (documents > 1 && depth > 0)
            return ms_fail(err, MS_INVALID, "%s:%zu: a second YAML document; remove the \"---\"",
                           input->path, line);
    }
}

enum ms_status ms_config_read_yaml(const char *path, yaml_document_t *document_r,
                                   struct ms_error *err)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    const struct input input = {path, text};
    MS_TRY(read_text(&input, err));
    MS_TRY(check_shape(&input, err));
    MS_AUTO(yaml_parser_delete) yaml_parser_t parser;
    parser_start(&parser, &input);
    return yaml_parser_load(&parser, document_r) ? MS_OK : syntax_error(&input, &parser, err);
}

const char *ms_yaml_text(const yaml_node_t *node)
{
    if (node->type != YAML_SCALAR_NODE)
        return nullptr;
    const char *text = (const char *)node->data.scalar.value;
    for (size_t i = 0; i < node->data.scalar.length; i++) {
        if (g_ascii_iscntrl(text[i]))
            return nullptr;
    }
    return text;
}

bool ms_yaml_is_empty(const yaml_node_t *node)
{
    const char *text = ms_yaml_text(node);
    if (text == nullptr)
        return false;
    bool is_null = strcmp(text, "~") == 0 || g_ascii_strcasecmp(text, "null") == 0;
    return *text == '\0' || (is_null && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE);
}

#include "service/users/template.h"

#include <limits.h>

enum {
    MAX_HASH_WIDTH = 8,
    MAX_PATH_BYTES = PATH_MAX / 2, /* leaves room for folders and files */
};

struct variable {
    enum ms_name_part part;
    uint32_t modulus; /* 0 unless the part is hashed */
    int width;
};

/* Reads "W.MN" if it is there. Returns what follows. */
static const char *read_hash(const char *text, struct variable *variable)
{
    char *end = nullptr;
    if (!g_ascii_isdigit(*text))
        return text;
    guint64 width = g_ascii_strtoull(text, &end, 10);
    if (*end != '.' || !g_ascii_isdigit(end[1]))
        return text;
    guint64 modulus = g_ascii_strtoull(end + 1, &end, 10);
    if (*end != 'N' || width > MAX_HASH_WIDTH || modulus == 0 || modulus > UINT32_MAX)
        return text;
    variable->width = (int)width;
    variable->modulus = (uint32_t)modulus;
    return end + 1;
}

/* Reads the variable whose % is at *cursor, and moves past it. */
static enum ms_status read_variable(const char **cursor, struct variable *variable_r,
                                    struct ms_error *err)
{
    *variable_r = (struct variable){};
    const char *letter = read_hash(*cursor + 1, variable_r);
    if (*letter == 'u')
        variable_r->part = MS_PART_WHOLE;
    else if (*letter == 'n')
        variable_r->part = MS_PART_LOCAL;
    else if (*letter == 'd')
        variable_r->part = MS_PART_DOMAIN;
    else
        return ms_fail(err, MS_INVALID,
                       "unknown variable in \"%.*s\"; use %%u, %%n, %%d, a hash such as "
                       "%%2.256Nu, or %%%% for a percent sign",
                       (int)strcspn(*cursor, "/"), *cursor);
    *cursor = letter + 1;
    return MS_OK;
}

/* Returns the character at *cursor and moves past it; returns 0 at a variable and at the end. */
static char read_literal(const char **cursor)
{
    char c = **cursor;
    if (c == '\0' || (c == '%' && (*cursor)[1] != '%'))
        return '\0';
    *cursor += c == '%' ? 2 : 1;
    return c;
}

enum ms_status ms_template_analyse(const char *template, struct ms_coverage *coverage_r,
                                   struct ms_error *err)
{
    *coverage_r = (struct ms_coverage){};
    if (strstr(template, "/../") != nullptr || g_str_has_suffix(template, "/.."))
        return ms_fail(err, MS_INVALID, "write the path without \"..\"");
    bool separated = true;
    while (*template != '\0') {
        char literal = read_literal(&template);
        if (literal != '\0') {
            separated = separated || strchr("/@:", literal) != nullptr;
            continue;
        }
        struct variable variable;
        MS_TRY(read_variable(&template, &variable, err));
        if (!separated)
            return ms_fail(err, MS_INVALID,
                           "two users could get the same path; put / or @ between the variables");
        separated = false;
        coverage_r->depends_on |= variable.part;
        if (variable.modulus == 0)
            coverage_r->spells_out |= variable.part;
    }
    return MS_OK;
}

char *ms_template_literal(const char *text)
{
    GString *template = g_string_new(text);
    g_string_replace(template, "%", "%%", 0);
    return g_string_free(template, FALSE);
}

enum ms_status ms_template_pattern(const char *template, struct ms_user_pattern *pattern_r,
                                   struct ms_error *err)
{
    static const char *const groups[] = {[MS_PART_LOCAL] = "(?<local>[^/@]+)",
                                         [MS_PART_DOMAIN] = "(?<domain>[^/@]+)",
                                         [MS_PART_WHOLE] = "(?<whole>[^/]+)"};
    struct ms_coverage coverage;
    MS_TRY(ms_template_analyse(template, &coverage, err));
    g_autoptr(GString) regex = g_string_new("^");
    while (*template != '\0') {
        char literal = read_literal(&template);
        if (literal != '\0') {
            g_string_append_printf(regex, "\\x%02x", (unsigned char)literal);
            continue;
        }
        struct variable variable;
        MS_TRY(read_variable(&template, &variable, err));
        g_string_append(regex, variable.modulus != 0 ? "[0-9a-f]+" : groups[variable.part]);
    }
    g_string_append(regex, "\\z");
    *pattern_r = (struct ms_user_pattern){
        .regex = g_regex_new(regex->str, G_REGEX_RAW | G_REGEX_DUPNAMES, 0, nullptr),
        .varies = coverage.depends_on != 0,
        .hides_a_part = (coverage.depends_on & ~coverage.spells_out) != 0,
        .has_domain = (coverage.spells_out & MS_PART_DOMAIN) != 0,
    };
    return MS_OK;
}

void ms_user_pattern_clear(struct ms_user_pattern *pattern)
{
    g_clear_pointer(&pattern->regex, g_regex_unref);
}

/* The first four bytes of the MD5, as Dovecot and yarilo spread their directories. */
static uint32_t hash_of(const char *text)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, text, -1);
    digest[2 * sizeof(uint32_t)] = '\0';
    return (uint32_t)g_ascii_strtoull(digest, nullptr, 16);
}

static enum ms_status append_variable(GString *path, const struct variable *variable,
                                      const struct ms_user_name *name, struct ms_error *err)
{
    const char *value = name->whole;
    if (variable->part != MS_PART_WHOLE)
        value = variable->part == MS_PART_LOCAL ? name->local : name->domain;
    if (value == nullptr)
        return ms_fail(err, MS_INVALID, "invalid user name: the mail location needs name@domain");
    if (variable->modulus != 0)
        g_string_append_printf(path, "%0*x", variable->width, hash_of(value) % variable->modulus);
    else
        g_string_append(path, value);
    return MS_OK;
}

/* One pass, so a % in a name stays a percent sign. */
enum ms_status ms_template_expand(const char *template, const struct ms_user_name *name,
                                  char **path_r, struct ms_error *err)
{
    g_autoptr(GString) path = g_string_new(nullptr);
    while (*template != '\0') {
        char literal = read_literal(&template);
        if (literal != '\0') {
            g_string_append_c(path, literal);
            continue;
        }
        struct variable variable;
        MS_TRY(read_variable(&template, &variable, err));
        MS_TRY(append_variable(path, &variable, name, err));
    }
    if (path->len > MAX_PATH_BYTES)
        return ms_fail(err, MS_INVALID, "the user's path is longer than %d bytes", MAX_PATH_BYTES);
    *path_r = g_strdup(path->str);
    return MS_OK;
}

char *ms_template_from_yarilo(const char *template, const char *home)
{
    GString *ours = g_string_new(nullptr);
    if (home != nullptr && g_str_has_prefix(template, "~/")) {
        g_string_append(ours, home);
        template += strlen("~");
    }
    while (*template != '\0') {
        const char *start = template;
        struct variable variable;
        struct ms_error ignored;
        if (read_literal(&template) != '\0' ||
            read_variable(&template, &variable, &ignored) == MS_OK) {
            g_string_append_len(ours, start, template - start);
        } else if (home != nullptr && template[1] == 'h') {
            g_string_append(ours, home);
            template += strlen("%h");
        } else {
            g_string_append(ours, "%%");
            template += strlen("%");
        }
    }
    return g_string_free(ours, FALSE);
}

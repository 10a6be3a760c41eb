/* Two rules keep users apart. Each part of a name is a harmless, non-empty piece of one path
 * component, so all users' directories lie at the same depth and none inside another. And a
 * template never runs two parts together, so different names give different paths. */
#include "service/user_paths.h"

#include <limits.h>

enum {
    MAX_HASH_WIDTH = 8,
    MAX_PATH_BYTES = PATH_MAX / 2, /* leaves room for folders and files */
};

/* The index of a user without a domain needs a directory that no domain can name. */
#define NO_DOMAIN ".no-domain"

enum part {
    PART_LOCAL = 1,
    PART_DOMAIN = 2,
    PART_WHOLE = PART_LOCAL | PART_DOMAIN,
};

struct variable {
    enum part part;
    uint32_t modulus; /* 0 unless the part is hashed */
    int width;
};

struct name {
    const char *whole;
    const char *local;
    const char *domain; /* NULL if there is none */
};

/* What the paths of a template say about a name, as sets of enum part. */
struct coverage {
    unsigned depends_on;
    unsigned spells_out;
};

/* Reads "W.MN" if it is there. Returns what follows. */
static const char *read_hash(const char *text, struct variable *variable)
{
    char *end = NULL;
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
    *variable_r = (struct variable){0};
    const char *letter = read_hash(*cursor + 1, variable_r);
    if (*letter == 'u')
        variable_r->part = PART_WHOLE;
    else if (*letter == 'n')
        variable_r->part = PART_LOCAL;
    else if (*letter == 'd')
        variable_r->part = PART_DOMAIN;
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

static enum ms_status analyse(const char *template, struct coverage *coverage_r,
                              struct ms_error *err)
{
    *coverage_r = (struct coverage){0};
    if (strstr(template, "/../") != NULL || g_str_has_suffix(template, "/.."))
        return ms_fail(err, MS_INVALID, "write the path without \"..\"");
    bool separated = true;
    while (*template != '\0') {
        char literal = read_literal(&template);
        if (literal != '\0') {
            separated = separated || strchr("/@:", literal) != NULL;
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

enum ms_status ms_user_paths_check_mail_location(const struct ms_config *config,
                                                 struct ms_error *err)
{
    struct coverage mail;
    MS_TRY(analyse(config->mail_location, &mail, err));
    if ((mail.depends_on & PART_LOCAL) != 0 && (mail.spells_out & PART_LOCAL) == 0)
        return ms_fail(err, MS_INVALID, "a hash alone gives many users one path; add %%u or %%n");
    return MS_OK;
}

enum ms_status ms_user_paths_check_index_root(const struct ms_config *config, struct ms_error *err)
{
    struct coverage index;
    MS_TRY(analyse(config->index_root, &index, err));
    if ((index.spells_out & PART_LOCAL) == 0)
        return ms_fail(err, MS_INVALID,
                       "it names no user, so all would share one index; add %%u, or %%d/%%n");
    struct coverage mail = {.depends_on = PART_WHOLE};
    if (config->mail_location != NULL)
        MS_TRY(analyse(config->mail_location, &mail, err));
    if ((mail.depends_on & ~index.spells_out) != 0)
        return ms_fail(err, MS_INVALID,
                       "users of different domains would share one index; add %%d, or use %%u");
    return MS_OK;
}

char *ms_user_paths_literal(const char *text)
{
    GString *template = g_string_new(text);
    g_string_replace(template, "%", "%%", 0);
    return g_string_free(template, FALSE);
}

enum ms_status ms_user_paths_pattern(const char *template, struct ms_user_pattern *pattern_r,
                                     struct ms_error *err)
{
    static const char *const groups[] = {[PART_LOCAL] = "(?<local>[^/@]+)",
                                         [PART_DOMAIN] = "(?<domain>[^/@]+)",
                                         [PART_WHOLE] = "(?<whole>[^/]+)"};
    struct coverage coverage;
    MS_TRY(analyse(template, &coverage, err));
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
        .regex = g_regex_new(regex->str, G_REGEX_RAW | G_REGEX_DUPNAMES, 0, NULL),
        .varies = coverage.depends_on != 0,
        .hides_a_part = (coverage.depends_on & ~coverage.spells_out) != 0,
        .has_domain = (coverage.spells_out & PART_DOMAIN) != 0,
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
    return (uint32_t)g_ascii_strtoull(digest, NULL, 16);
}

static enum ms_status append_variable(GString *path, const struct variable *variable,
                                      const struct name *name, struct ms_error *err)
{
    const char *value = name->whole;
    if (variable->part != PART_WHOLE)
        value = variable->part == PART_LOCAL ? name->local : name->domain;
    if (value == NULL)
        return ms_fail(err, MS_INVALID, "invalid user name: the mail location needs name@domain");
    if (variable->modulus != 0)
        g_string_append_printf(path, "%0*x", variable->width, hash_of(value) % variable->modulus);
    else
        g_string_append(path, value);
    return MS_OK;
}

/* One pass, so a % in a name stays a percent sign. */
static enum ms_status expand(const char *template, const struct name *name, char **path_r,
                             struct ms_error *err)
{
    g_autoptr(GString) path = g_string_new(NULL);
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

/* Why the name is refused, or NULL. */
static const char *fault_of(const char *user)
{
    if (strlen(user) > NAME_MAX)
        return "it is longer than " G_STRINGIFY(NAME_MAX) " bytes";
    if (!g_utf8_validate(user, -1, NULL))
        return "it is not UTF-8";
    for (const char *c = user; *c != '\0'; c = g_utf8_next_char(c)) {
        if (*c == '/' || *c == ':' || g_unichar_iscntrl(g_utf8_get_char(c)))
            return "it holds a slash, a colon or a control character";
    }
    const char *at = strchr(user, '@');
    if (at != strrchr(user, '@'))
        return "it holds more than one @";
    if (*user == '\0' || at == user || (at != NULL && at[1] == '\0'))
        return "a part of it is empty";
    /* That covers "." and "..", and the folders of a Maildir++. */
    if (*user == '.' || (at != NULL && at[1] == '.'))
        return "a part of it starts with a dot";
    return NULL;
}

enum ms_status ms_user_paths_resolve(const struct ms_config *config, const char *user,
                                     struct ms_user_paths *paths_r, struct ms_error *err)
{
    *paths_r = (struct ms_user_paths){0};
    const char *fault = fault_of(user);
    if (fault != NULL)
        return ms_fail(err, MS_INVALID, "invalid user name: %s", fault);
    g_auto(GStrv) parts = g_strsplit(user, "@", 2);
    struct name name = {.whole = user, .local = parts[0], .domain = parts[1]};

    g_autofree char *mail_location = NULL;
    if (config->mail_location != NULL)
        MS_TRY(expand(config->mail_location, &name, &mail_location, err));

    g_autofree char *root = NULL;
    if (name.domain == NULL)
        name.domain = NO_DOMAIN;
    if (config->index_root != NULL)
        MS_TRY(expand(config->index_root, &name, &root, err));
    else
        root = g_build_filename(config->state_dir, "users", user, NULL);

    paths_r->mail_location = g_steal_pointer(&mail_location);
    paths_r->index_dir = g_build_filename(root, "mailseek", NULL);
    return MS_OK;
}

void ms_user_paths_clear(struct ms_user_paths *paths)
{
    g_clear_pointer(&paths->mail_location, g_free);
    g_clear_pointer(&paths->index_dir, g_free);
}

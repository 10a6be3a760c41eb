/* The search tree and its translations. */
#include "term.h"

#include <mailseek.h>

#include "base/scope.h"

struct term *term_new_value(enum ms_search_field field, const char *header, const char *typed)
{
    struct term *term = term_new_group(MS_QUERY_VALUE, nullptr, nullptr);
    term->field = field;
    term->header = g_strdup(header);
    term->typed = g_strdup(typed);
    return term;
}

struct term *term_new_group(enum ms_query_kind kind, struct term *left, struct term *right)
{
    struct term *term = g_new(struct term, 1);
    *term = (struct term){.kind = kind, .left = left, .right = right};
    return term;
}

void term_free(struct term *term)
{
    if (term == nullptr)
        return;
    term_free(term->left);
    term_free(term->right);
    g_free(term->header);
    g_free(term->typed);
    g_free(term);
}

struct ms_query *term_to_query(const struct term *term)
{
    if (term->kind == MS_QUERY_VALUE)
        return ms_query_new_value(term->field, term->header, term->typed, strlen(term->typed));
    struct ms_query *group = ms_query_new_group(term->kind);
    ms_query_append(group, term_to_query(term->left));
    if (term->right != nullptr)
        ms_query_append(group, term_to_query(term->right));
    return group;
}

static void add_to_builder(const struct term *term, struct mailseek_query *builder)
{
    if (term->kind == MS_QUERY_NOT) {
        mailseek_query_not(builder);
        add_to_builder(term->left, builder);
    } else if (term->kind != MS_QUERY_VALUE) {
        mailseek_query_begin(builder,
                             term->kind == MS_QUERY_OR ? MAILSEEK_ANY_OF : MAILSEEK_ALL_OF);
        add_to_builder(term->left, builder);
        add_to_builder(term->right, builder);
        mailseek_query_end(builder);
    } else if (term->field == MS_SEARCH_HEADER) {
        mailseek_query_header(builder, term->header, term->typed, strlen(term->typed));
    } else if (term->field == MS_SEARCH_BODY) {
        mailseek_query_body(builder, term->typed, strlen(term->typed));
    } else {
        mailseek_query_text(builder, term->typed, strlen(term->typed));
    }
}

char *term_to_text(const struct term *term)
{
    MS_AUTO(mailseek_query_free) struct mailseek_query *builder = mailseek_query_new();
    add_to_builder(term, builder);
    const char *text;
    struct mailseek_error err;
    if (mailseek_query_finish(builder, &text, &err) != MAILSEEK_OK)
        g_error("libmailseek refuses a well-formed query: %s", err.text);
    return g_strdup(text);
}

void term_to_imap(const struct term *term, GString *out)
{
    if (term->kind == MS_QUERY_VALUE) {
        if (term->field == MS_SEARCH_HEADER)
            g_string_append_printf(out, "HEADER %s", term->header);
        else
            g_string_append(out, term->field == MS_SEARCH_BODY ? "BODY" : "TEXT");
        g_string_append_printf(out, " {%zu+}\r\n%s", strlen(term->typed), term->typed);
        return;
    }
    static const char *const openings[] = {
        [MS_QUERY_AND] = "(", [MS_QUERY_OR] = "(OR ", [MS_QUERY_NOT] = "(NOT "};
    g_string_append(out, openings[term->kind]);
    term_to_imap(term->left, out);
    if (term->right != nullptr) {
        g_string_append_c(out, ' ');
        term_to_imap(term->right, out);
    }
    g_string_append_c(out, ')');
}

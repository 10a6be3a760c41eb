/* Mails: their relevancy, changes to their flags, and sparing Dovecot a parse whose text we would
 * decline. */
#include "dovecot/hooks.h"
#include "dovecot/search.h"

#include <istream.h>

/* The fts plugin's reason for reading a message. It is no part of an interface, and nothing but
 * speed depends on it: if it changes, Dovecot parses each message, and we push it all the same. */
#define PARSE_REASON "fts indexing"

struct hooked_mail {
    union mail_module_context module_ctx;
    struct istream *nothing;
};

static MODULE_CONTEXT_DEFINE_INIT(mail_module, &mail_module_register);

static struct mail_private *private_of(struct mail *mail)
{
    return container_of(mail, struct mail_private, mail);
}

static struct hooked_mail *hooked_of(struct mail *mail)
{
    return MODULE_CONTEXT_REQUIRE(private_of(mail), mail_module);
}

static int get_stream(struct mail *mail, bool get_body, struct message_size *header_size,
                      struct message_size *body_size, struct istream **stream_r)
{
    struct hooked_mail *hooked = hooked_of(mail);
    if (null_strcmp(private_of(mail)->get_stream_reason, PARSE_REASON) != 0)
        return hooked->module_ctx.super.get_stream(mail, get_body, header_size, body_size,
                                                   stream_r);
    i_stream_unref(&hooked->nothing);
    *stream_r = hooked->nothing = i_stream_create_from_data("", 0);
    return 0;
}

static int get_special(struct mail *mail, enum mail_fetch_field field, const char **value_r)
{
    struct ms_search *search =
        field == MAIL_FETCH_SEARCH_RELEVANCY ? ms_search_with(mail->transaction) : nullptr;
    if (search != nullptr && (*value_r = ms_search_relevancy(search, mail)) != nullptr)
        return 0;
    return hooked_of(mail)->module_ctx.super.get_special(mail, field, value_r);
}

/* New mail brings its flags along, and that of a virtual folder passes a change on. */
static void note_flags(struct mail *mail)
{
    if (!mail->saving && mail->uid != 0 && mail->box->virtual_vfuncs == nullptr)
        ms_note_flags(mail->box, mail->uid);
}

static void update_flags(struct mail *mail, enum modify_type type, enum mail_flags flags)
{
    hooked_of(mail)->module_ctx.super.update_flags(mail, type, flags);
    note_flags(mail);
}

static void update_keywords(struct mail *mail, enum modify_type type,
                            struct mail_keywords *keywords)
{
    hooked_of(mail)->module_ctx.super.update_keywords(mail, type, keywords);
    note_flags(mail);
}

static void free_mail(struct mail *mail)
{
    struct hooked_mail *hooked = hooked_of(mail);
    i_stream_unref(&hooked->nothing);
    hooked->module_ctx.super.free(mail);
}

void ms_hook_mail(struct mail *mail)
{
    if (ms_account_of(mail->box->list) == nullptr)
        return;
    struct mail_private *private = private_of(mail);
    struct mail_vfuncs *functions = private->vlast;
    struct hooked_mail *hooked = p_new(private->pool, struct hooked_mail, 1);
    hooked->module_ctx.super = *functions;
    private->vlast = &hooked->module_ctx.super;
    functions->get_stream = get_stream;
    functions->get_special = get_special;
    functions->update_flags = update_flags;
    functions->update_keywords = update_keywords;
    functions->free = free_mail;
    MODULE_CONTEXT_SET(private, mail_module, hooked);
}

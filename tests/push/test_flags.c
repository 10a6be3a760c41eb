/* The flags that a client pushes, searched for with the query builder. */
#include "base/uids.h"
#include "push/pusher.h"

#define UIDS(first, last) (&(struct mailseek_uids){&(struct mailseek_range){(first), (last)}, 1})

static const char *labelled(const char *label)
{
    MS_AUTO(mailseek_query_free) struct mailseek_query *query = mailseek_query_new();
    mailseek_query_filter(query, MAILSEEK_FILTER_LABEL, label, strlen(label));
    mailseek_query_filter(query, MAILSEEK_FILTER_FOLDER, "Fruit", strlen("Fruit"));
    mailseek_query_body(query, "quince", strlen("quince"));
    struct mailseek_search search = MAILSEEK_SEARCH_INIT;
    ck_assert_int_eq(mailseek_query_finish(query, &search.query, nullptr), MAILSEEK_OK);
    MS_AUTO(mailseek_result_free) struct mailseek_result *result = nullptr;
    ck_assert_int_eq(mailseek_search(client, USER, FRUIT, &search, &result, nullptr), MAILSEEK_OK);
    const struct mailseek_uids *found = &mailseek_result_folder(result, 0)->definite;
    GString *text = g_string_new(nullptr);
    for (uint32_t uid = 1; uid <= 4; uid++)
        g_string_append_c(text, mailseek_uids_contain(found, uid) ? 'y' : '-');
    return test_keep(g_string_free(text, FALSE));
}

static enum mailseek_status store(enum mailseek_flag_change change,
                                  const struct mailseek_uids *uids, const char *flags)
{
    return mailseek_flags(client, USER, FRUIT, change, uids, flags, nullptr);
}

static void push_four(void)
{
    MS_AUTO(mailseek_batch_free) struct mailseek_batch *batch = nullptr;
    ck_assert_int_eq(mailseek_batch_new(client, &batch, nullptr), MAILSEEK_OK);
    for (uint32_t uid = 1; uid <= 4; uid++) {
        g_autofree char *mail = g_strdup_printf(QUINCE "%u\r\n", uid);
        if (uid % 2 == 1)
            mailseek_batch_next_flags(batch, "\\Seen $Junk");
        mailseek_batch_push(batch, USER, FRUIT, uid, 0, &(struct iovec){mail, strlen(mail)}, 1,
                            nullptr);
    }
    ck_assert_int_eq(mailseek_batch_finish(batch, nullptr), MAILSEEK_OK);
}

START_TEST(flags_come_with_mail_before_it_and_after_it)
{
    /* Pushed mail gets both tiers, or no body could be found. */
    pusher_start(_i, PUSHED_ONLY, "  fts_catalog_only: [Fruit]\n");
    ck_assert_int_eq(store(MAILSEEK_FLAGS_ADD, UIDS(4, 4), "Early"), MAILSEEK_OK);
    push_four();
    ck_assert_str_eq(labelled("Spam"), "y-y-");
    ck_assert_str_eq(labelled("early"), "---y");
    ck_assert_int_eq(store(MAILSEEK_FLAGS_REMOVE, UIDS(1, 2), "$JUNK"), MAILSEEK_OK);
    ck_assert_str_eq(labelled("junk"), "--y-");
    ck_assert_int_eq(store(MAILSEEK_FLAGS_SET, UIDS(2, 3), "a\"b"), MAILSEEK_OK);
    ck_assert_str_eq(labelled("seen"), "y---");
    ck_assert_str_eq(labelled("a\"b"), "-yy-");

    g_autoptr(GString) many = g_string_new(nullptr);
    for (int i = 0; i < 2000; i++)
        g_string_append_printf(many, "k%d ", i);
    ck_assert_int_eq(store(MAILSEEK_FLAGS_SET, UIDS(1, 1), many->str), MAILSEEK_REFUSED);
    ck_assert_str_eq(labelled("seen"), "y---");
    pusher_stop();
}
END_TEST

void test_register(TCase *tests)
{
    tcase_add_loop_test(tests, flags_come_with_mail_before_it_and_after_it, 0, engine_count());
}

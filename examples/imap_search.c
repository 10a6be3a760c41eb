/* What an IMAP server does for `UID SEARCH TEXT "..."`.
 *
 *     cc imap_search.c $(pkg-config --cflags --libs mailseek) -o imap_search
 *     ./imap_search unix:/run/mailseek/mailseek.sock user1@example.org INBOX 42 "annual report"
 */
#include <mailseek.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_uids(const struct mailseek_uids *uids)
{
    for (size_t i = 0; i < uids->count; i++) {
        for (unsigned long long uid = uids->ranges[i].first; uid <= uids->ranges[i].last; uid++)
            printf(" %llu", uid);
    }
    printf("\n");
}

static void print_answer(const struct mailseek_result *result)
{
    const struct mailseek_folder *folder = mailseek_result_folder(result, 0);
    printf("* SEARCH");
    print_uids(&folder->definite);
    if (folder->maybe.count > 0) {
        /* A real server reads these messages, and adds those that match. */
        printf("left to scan:");
        print_uids(&folder->maybe);
    }
}

/* Returns whether the index gave the answer. */
static bool search_text(struct mailseek *client, const char *user,
                        const struct mailseek_mailbox *mailbox, uint32_t highest_uid,
                        const char *text)
{
    struct mailseek_error err;
    struct mailseek_search search = MAILSEEK_SEARCH_INIT;
    struct mailseek_result *result = NULL;
    enum mailseek_outcome outcome = MAILSEEK_OUTCOME_FAILED;
    struct mailseek_query *query = mailseek_query_new();
    mailseek_query_text(query, text, strlen(text));
    if (mailseek_query_finish(query, &search.query, &err) == MAILSEEK_OK)
        outcome = mailseek_imap_search(client, user, mailbox, highest_uid, &search, &result, &err);
    mailseek_query_free(&query);

    if (result != NULL)
        print_answer(result);
    else if (outcome == MAILSEEK_OUTCOME_SCAN)
        printf("left to scan: the whole folder\n");
    else if (outcome == MAILSEEK_OUTCOME_RETRY)
        printf("NO [INUSE] The index is catching up; try again\n");
    else
        printf("NO [SERVERBUG] The search failed\n");
    mailseek_result_free(&result);

    if (outcome != MAILSEEK_OUTCOME_ANSWERED)
        fprintf(stderr, "mailseek: %s\n", err.text);
    return outcome == MAILSEEK_OUTCOME_ANSWERED;
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        fprintf(stderr, "usage: imap_search ADDRESS USER FOLDER HIGHEST_UID TEXT\n");
        return EXIT_FAILURE;
    }
    /* A server opens one client at startup, and shares it among its sessions. */
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.search_timeout_ms = 10000;
    struct mailseek *client;
    struct mailseek_error err;
    if (mailseek_open(argv[1], &options, &client, &err) != MAILSEEK_OK) {
        fprintf(stderr, "mailseek: %s\n", err.text);
        return EXIT_FAILURE;
    }

    /* A server also states the folder's GUID and UIDVALIDITY, so that it never gets the UIDs of
     * an earlier folder with the same name. */
    struct mailseek_mailbox mailbox = {.name = argv[3]};
    uint32_t highest_uid = (uint32_t)strtoul(argv[4], NULL, 10);
    bool answered = search_text(client, argv[2], &mailbox, highest_uid, argv[5]);
    mailseek_close(&client);
    return answered ? EXIT_SUCCESS : EXIT_FAILURE;
}

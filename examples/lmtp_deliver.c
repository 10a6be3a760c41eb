/* What a delivery agent does once it has stored a message: it has the new UID indexed.
 *
 *     cc lmtp_deliver.c $(pkg-config --cflags --libs mailseek) -o lmtp_deliver
 *     ./lmtp_deliver unix:/run/mailseek/mailseek.sock user1@example.org INBOX 42
 */
#include <mailseek.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 5) {
        fprintf(stderr, "usage: lmtp_deliver ADDRESS USER FOLDER UID\n");
        return EXIT_FAILURE;
    }
    /* The daemon only queues the work, so a slow answer means trouble: do not hold up mail. */
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.connect_timeout_ms = options.wait_timeout_ms = options.call_timeout_ms = 2000;
    struct mailseek *client;
    struct mailseek_error err;
    if (mailseek_open(argv[1], &options, &client, &err) != MAILSEEK_OK) {
        fprintf(stderr, "mailseek: %s\n", err.text);
        return EXIT_FAILURE;
    }

    struct mailseek_mailbox mailbox = {.name = argv[3]};
    uint32_t uid = (uint32_t)strtoul(argv[4], NULL, 10);
    /* Never a reason to fail the delivery: the next search catches up. */
    if (mailseek_index(client, argv[2], &mailbox, uid, 0, &err) != MAILSEEK_OK)
        fprintf(stderr, "mailseek: not indexed yet: %s\n", err.text);
    printf("250 2.0.0 Saved\n");
    mailseek_close(&client);
    return EXIT_SUCCESS;
}

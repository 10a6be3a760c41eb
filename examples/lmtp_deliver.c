/* What a delivery agent does once it has stored a message: it pushes the bytes that it holds, so
 * that the daemon need not read the store.
 *
 *     cc lmtp_deliver.c $(pkg-config --cflags --libs mailseek) -o lmtp_deliver
 *     ./lmtp_deliver unix:/run/mailseek/mailseek.sock user1@example.org INBOX 42 <message.eml
 */
#include <mailseek.h>
#include <stdio.h>
#include <stdlib.h>

/* Stands in for the buffer of an LMTP session. The caller frees it. */
static char *read_message(size_t *len_r)
{
    char *message = NULL;
    FILE *copy = open_memstream(&message, len_r);
    if (copy == NULL)
        return NULL;
    for (int byte; (byte = getchar()) != EOF;)
        fputc(byte, copy);
    fclose(copy);
    return message;
}

int main(int argc, char **argv)
{
    if (argc != 5 && argc != 7) {
        fprintf(stderr,
                "usage: lmtp_deliver ADDRESS USER FOLDER UID [GUID UIDVALIDITY] <MESSAGE\n");
        return EXIT_FAILURE;
    }
    /* A push takes milliseconds, so a slow answer means trouble: do not hold up mail. */
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    options.connect_timeout_ms = options.wait_timeout_ms = options.call_timeout_ms = 2000;
    struct mailseek *client;
    struct mailseek_error err;
    if (mailseek_open(argv[1], &options, &client, &err) != MAILSEEK_OK) {
        fprintf(stderr, "mailseek: %s\n", err.text);
        return EXIT_FAILURE;
    }

    struct mailseek_mailbox mailbox = {.name = argv[3]};
    if (argc == 7) {
        mailbox.guid = argv[5];
        mailbox.uidvalidity = (uint32_t)strtoul(argv[6], NULL, 10);
    }
    size_t len;
    char *message = read_message(&len);
    uint32_t uid = (uint32_t)strtoul(argv[4], NULL, 10);
    /* Never a reason to fail the delivery: the checkpoint stays below the UID until it is indexed.
     */
    if (message != NULL &&
        mailseek_push(client, argv[2], &mailbox, uid, 0, message, len, &err) != MAILSEEK_OK)
        fprintf(stderr, "mailseek: not indexed yet: %s\n", err.text);
    printf("250 2.0.0 Saved\n");
    free(message);
    mailseek_close(&client);
    return EXIT_SUCCESS;
}

/* mailseek status: how far each folder is indexed. */
#include "base/scope.h"
#include "json_line.h"
#include "terminal.h"
#include "verbs.h"

enum {
    NUMBER_WIDTH = 10,
    NUMBER_COLUMNS = 4,
};

static void print_json(const struct mailseek_result *folders)
{
    const struct mailseek_folder *folder;
    for (size_t i = 0; (folder = mailseek_result_folder(folders, i)) != NULL; i++)
        json_line_print(json_pack(
            "{ss sI sI sI sI sI}", "folder", folder->mailbox.name, "uidvalidity",
            (json_int_t)folder->mailbox.uidvalidity, "indexed", (json_int_t)folder->indexed,
            "pending", (json_int_t)folder->pending, "checkpoint", (json_int_t)folder->checkpoint,
            "last_uid", (json_int_t)folder->last_uid));
}

static size_t name_width(const struct terminal *terminal, const struct mailseek_result *folders)
{
    size_t width = strlen("Folder");
    const struct mailseek_folder *folder;
    for (size_t i = 0; (folder = mailseek_result_folder(folders, i)) != NULL; i++)
        width = MAX(width, terminal_width(folder->mailbox.name));
    size_t numbers = NUMBER_COLUMNS * (NUMBER_WIDTH + 1) + TERMINAL_GAP;
    return terminal->columns > numbers + strlen("Folder") ? MIN(width, terminal->columns - numbers)
                                                          : width;
}

static void print_table(const struct mailseek_result *folders)
{
    const struct terminal terminal = terminal_of(stdout);
    size_t width = name_width(&terminal, folders);
    terminal_style(&terminal, STYLE_BOLD);
    terminal_cell(&terminal, STYLE_PLAIN, "Folder", width);
    printf("%*s %*s %*s %*s\n", NUMBER_WIDTH, "Indexed", NUMBER_WIDTH, "Pending", NUMBER_WIDTH,
           "Checkpoint", NUMBER_WIDTH, "Last UID");
    terminal_style(&terminal, STYLE_PLAIN);

    uint32_t indexed = 0;
    uint32_t pending = 0;
    const struct mailseek_folder *folder;
    for (size_t i = 0; (folder = mailseek_result_folder(folders, i)) != NULL; i++) {
        terminal_cell(&terminal, STYLE_FOLDER, folder->mailbox.name, width);
        printf("%*u %*u %*u %*u\n", NUMBER_WIDTH, folder->indexed, NUMBER_WIDTH, folder->pending,
               NUMBER_WIDTH, folder->checkpoint, NUMBER_WIDTH, folder->last_uid);
        indexed += folder->indexed;
        pending += folder->pending;
    }
    g_autofree char *size = g_format_size(mailseek_result_summary(folders)->index_bytes);
    printf("\n%u %s%s indexed, %u pending. The whole index takes %s.\n",
           COUNT_OF(indexed, "message"), pending, size);
}

enum ms_status verb_status(const struct session *session, const struct options *options,
                           struct ms_error *err)
{
    MS_AUTO(mailseek_result_free) struct mailseek_result *folders = NULL;
    MS_TRY(session_folders(session, &folders, err));
    if (options->json) {
        print_json(folders);
        return MS_OK;
    }
    if (session->embedded != NULL)
        embedded_describe(session->embedded);
    print_table(folders);
    return MS_OK;
}

/* Lines and counted bytes on a stream socket, never past the caller's patience. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "decoder/patience.h"

struct ms_link {
    int fd;
    struct ms_patience patience;
    size_t start; /* of the unread input in `buffer` */
    size_t end;
    char buffer[16 << 10]; /* also the longest line */
};

void ms_link_close(struct ms_link *link);

enum ms_status ms_link_write(struct ms_link *link, struct ms_bytes bytes, struct ms_error *err);
enum ms_status ms_link_printf(struct ms_link *link, struct ms_error *err, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* For both of these, the end of input is MS_NOT_FOUND. */

/* The next line without its LF or CRLF. It lasts until the next read. */
enum ms_status ms_link_read_line(struct ms_link *link, const char **line_r, struct ms_error *err);
/* Appends `len` bytes, or as many as came before the failure. */
enum ms_status ms_link_read(struct ms_link *link, size_t len, GString *out, struct ms_error *err);

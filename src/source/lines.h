/* Splits a file of any size, or bytes in memory, into lines. */
#pragma once

#include "base/error.h"

/* A longer line comes in pieces of this size. */
constexpr size_t MS_LINE_MAX_BYTES = 32 << 10;

struct ms_line {
    const char *text; /* without its LF or CRLF */
    size_t len;
    uint64_t offset;
    uint64_t end;  /* the offset of what follows */
    bool finished; /* it ends with LF */
};

/* Reads `len` bytes, or fewer only at the end of the input. */
typedef enum ms_status ms_lines_reader(void *input, char *data, size_t len, uint64_t offset,
                                       size_t *len_r, struct ms_error *err);

struct ms_lines {
    ms_lines_reader *read; /* NULL once all input is in the window */
    void *input;
    uint64_t offset; /* of the next line; may be set before the first */
    uint64_t limit;  /* nothing is read from here on; may be set before the first line */
    const char *window;
    size_t window_len;
    char *buffer;
    enum ms_status status;
    struct ms_error error;
};

/* Each borrows its input. A byte order mark at offset 0 is passed over. */
struct ms_lines ms_lines_of_reader(ms_lines_reader *read, void *input);
struct ms_lines ms_lines_of_file(int *fd);
struct ms_lines ms_lines_of_memory(const char *data, size_t len);
void ms_lines_clear(struct ms_lines *lines);

/* Returns false at the end, or after a failure that `status` and `error` describe. The text lasts
 * until the next call. */
bool ms_lines_next(struct ms_lines *lines, struct ms_line *line_r);

/* Like ms_lines_next(), but it neither advances nor ends the life of the line before. */
bool ms_lines_peek(const struct ms_lines *lines, struct ms_line *line_r);

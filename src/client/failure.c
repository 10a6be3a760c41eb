#include "client/failure.h"

#include <stdarg.h>
#include <stdio.h>

void ms_client_error_set(struct mailseek_error *err, enum mailseek_status status,
                         const char *format, ...)
{
    if (err == nullptr)
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
    err->status = status;
    for (unsigned char *next = (unsigned char *)err->text; *next != '\0'; next++) {
        bool is_c1 = next[0] == 0xc2 && next[1] >= 0x80 && next[1] < 0xa0;
        if (is_c1)
            next[0] = next[1] = ' ';
        else if (*next < ' ' || *next == 0x7f)
            *next = ' ';
    }
}

/* How an operator narrows what the builder makes of a message. Zeroed, it leaves nothing out. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct ms_builder_settings {
    /* Header names in any letter case; a final * makes one a prefix. Each list ends with NULL, or
     * is NULL. A header is left out if it is excluded and not included. */
    char **header_includes;
    char **header_excludes;
    uint64_t max_body_size; /* bytes of body text per message; 0 = no limit */
    bool dedup_parts;       /* leave out a part whose text the message already has */
};

bool ms_builder_settings_keep_header(const struct ms_builder_settings *settings, const char *name,
                                     size_t len);

/* What the daemon says of itself. Each appends fields that follow "OK". */
#pragma once

#include "service/service.h"

void ms_serve_capability(const struct ms_config *config, GString *reply);
/* Says so if the daemon has no mail at hand to read. */
void ms_reply_pushed_only(const struct ms_config *config, GString *reply);

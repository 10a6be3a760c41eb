/* The values of Content-Type and its kin: a token, then parameters (RFC 2045 and 2231). */
#pragma once

#include "buildmail/charset.h"

/* The token before the parameters, such as "text/plain" or "base64". */
struct ms_span ms_params_token(struct ms_span header_value);

/* Sets `value` to the bytes of the parameter `name` (in lower case): unquoted, and with RFC 2231's
 * sections joined and escapes decoded. It is empty if there is no such parameter. Returns the
 * charset that RFC 2231 names for it, if any. */
struct ms_charset_label ms_params_get(struct ms_span header_value, const char *name,
                                      GString *value);

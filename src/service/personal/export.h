/* The format of EXPORT and IMPORT: one JSON object a line.
 *
 *     {"mailseek_export": 1, "key": "<32 hex digits>"}     first; no key if nothing is labelled
 *     {"alias": "job", "of": "work"}
 *     {"label": "work/tax", "messages": ["<16 hex digits>", ...]}     may repeat, for long lists
 *     {"saved": "bills", "definition": "..."}
 *
 * A message is written as its ms_identity_mark() under the key. The key is two little-endian u64,
 * written like marks. */
#pragma once

#define MS_EXPORT_VERSION 1
#define MS_EXPORT_MARK_DIGITS 16

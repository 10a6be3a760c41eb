/* Shards have no term lists, which would double their size and add a quarter to the time to index.
 * What is needed of one is in the document's summary, its value in slot 0:
 *
 *   u32     checksum: the sum of ms_posting_hash() over its postings, plus the low half of
 *           ms_hash() of the rest of the summary
 *   varint  size: about how many bytes its terms and their wdfs take
 *   for each distinct character of its words and punctuation, in no order:
 *     varint  code point
 *     u8      the fields that have it: body, header, other, subject, from, to, cc, bcc from bit 0
 */
#pragma once

#include "base/bytes.h"
#include "engine/flatcurve/xapian_shim.h"

static inline uint32_t ms_posting_hash(const struct ms_xapian_term *term)
{
    return (uint32_t)ms_hash(term->text, term->len, term->wdf);
}

/* Makes one summary after another. */
struct ms_summary_writer;

struct ms_summary_writer *ms_summary_writer_new(void);
void ms_summary_writer_free(struct ms_summary_writer **writer);

/* Notes the characters of a word or of punctuation, which may be too long to be a term itself. */
void ms_summary_writer_add(struct ms_summary_writer *writer, const char *text, size_t len,
                           uint32_t wdf);
/* Sets the summary of a document that has its terms. The bytes last until the next call. */
void ms_summary_writer_finish(struct ms_summary_writer *writer,
                              struct ms_xapian_document *document);

/* A damaged summary reads as some other summary, which only ms_flatcurve_check() can tell. */
struct ms_summary {
    uint64_t size;
    struct ms_reader characters;
};

/* Borrows the bytes. */
struct ms_summary ms_summary_of(const char *bytes, size_t len);

/* What ms_posting_hash() of the document's postings adds up to, if all is intact. */
uint32_t ms_summary_postings_hash(const char *bytes, size_t len);

/* A wdf with the fields where the character occurs; 0 if it is in none. */
uint32_t ms_summary_find(const struct ms_summary *summary, gunichar character);

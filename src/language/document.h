/* A message's fields after folding: what the engines index and the scan reads. */
#pragma once

#include "base/fields.h"

struct ms_document {
    struct ms_fields fields; /* header names are in lower case */
    /* The words that lost accents, as ms_fold() lists them: */
    GString *accented_body;  /* in MS_FIELD_BODY fields */
    GString *accented_other; /* in all others */
};

/* An initialised document is empty. */
void ms_document_init(struct ms_document *document);
void ms_document_clear(struct ms_document *document);

/* Replaces the document's content with the folded form of `shown`, field for field. A field with
 * no name whose text folds to nothing is left out. */
void ms_document_fold(struct ms_document *document, const struct ms_fields *shown);

/* Adding messages. engine.h has the contracts. */
#pragma once

#include "engine/engine.h"

enum ms_status ms_flatcurve_batch_begin(struct ms_engine *engine, struct ms_txn *txn,
                                        const struct ms_mailbox *mailbox, struct ms_batch **batch_r,
                                        struct ms_error *err);
enum ms_status ms_flatcurve_batch_add(struct ms_batch *batch, const struct ms_place *place,
                                      const struct ms_document *document, struct ms_error *err);
bool ms_flatcurve_batch_is_full(const struct ms_batch *batch);
enum ms_status ms_flatcurve_batch_flush(struct ms_batch *batch, struct ms_error *err);
enum ms_status ms_flatcurve_batch_publish(struct ms_batch *batch, struct ms_txn *txn,
                                          bool *untidy_r, struct ms_error *err);
void ms_flatcurve_batch_free(struct ms_batch *batch);

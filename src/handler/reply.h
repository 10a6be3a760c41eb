/* The pieces of reply lines. */
#pragma once

#include "base/error.h"
#include "base/mailbox_id.h"
#include "base/uids.h"

void ms_reply_digits(GString *reply, uint64_t number);
void ms_reply_escaped(GString *reply, const char *text);

/* Each appends a TAB and a field "key=value"; after ms_reply_key() the caller appends the value. */
void ms_reply_key(GString *reply, const char *key);
void ms_reply_number(GString *reply, const char *key, uint64_t number);
void ms_reply_text(GString *reply, const char *key, const char *text);
void ms_reply_uids(GString *reply, const char *key, const struct ms_uids *uids);

/* Opens the record of a folder. */
void ms_reply_folder(GString *reply, const char *name, const struct ms_mailbox_id *id,
                     uint32_t checkpoint);

/* A score from 1 to MS_RELEVANCY_MAX, which the best one gets. */
uint32_t ms_relevancy(float score, float best_score);

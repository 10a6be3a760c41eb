/* The pushes and expunges of one folder, on their way to the daemon.
 *
 * The daemon decides what is pushed: the feed declares which UIDs exist, and sends those that the
 * reply wants. A failure is logged, and ms_feed_finish() reports it. */
#pragma once

#include "dovecot/account.h"

struct ms_feed;

/* The mailbox is open, and outlives the feed. */
struct ms_feed *ms_feed_new(struct mailbox *box);
/* Waits until all is searchable, and frees the feed. Returns -1 if anything failed. */
int ms_feed_finish(struct ms_feed **feed);

/* Pushes what is wanted, up to that UID. Later calls go on from there. */
void ms_feed_push_up_to(struct ms_feed *feed, uint32_t uid);
void ms_feed_expunge(struct ms_feed *feed, uint32_t uid);
/* Drops from the index what the folder does not hold, states all flags, and pushes all that the
 * index lacks. */
void ms_feed_reconcile(struct ms_feed *feed);

/* The flaws that one commit meets, until it stores them. */
#pragma once

#include "buildmail/buildmail.h"
#include "engine/flaws.h"
#include "engine/places.h"

struct ms_flaw_notes;

struct ms_flaw_notes *ms_flaw_notes_new(void);
void ms_flaw_notes_free(struct ms_flaw_notes **notes);

void ms_flaw_notes_add(struct ms_flaw_notes *notes, uint32_t uid, enum ms_flaw_kind kind,
                       const char *cause);
/* Notes what was lost in building the mail, if anything. */
void ms_flaw_notes_add_mail(struct ms_flaw_notes *notes, const struct ms_place *place,
                            const struct ms_mail *mail);
/* For a copy that is not parsed: it has the flaw of its message, if that has one. */
enum ms_status ms_flaw_notes_add_copy(struct ms_flaw_notes *notes, struct ms_txn *txn,
                                      const struct ms_place *place, struct ms_error *err);

/* Stores them in place of all older notes on the UIDs that the commit has `taken`. */
enum ms_status ms_flaw_notes_publish(const struct ms_flaw_notes *notes, struct ms_txn *txn,
                                     uint32_t mailbox, const struct ms_uids *taken,
                                     struct ms_error *err);

/* Moves the message numbers from `first` on up by `shift`. */
void ms_flaw_notes_renumber(struct ms_flaw_notes *notes, uint32_t first, uint32_t shift);

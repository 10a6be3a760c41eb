/* What the catalog keeps of a message, so that a hit shows without opening mail. */
#pragma once

#include "buildmail/buildmail.h"
#include "engine/message.h"
#include "source/source.h"

/* Fills in the date, size, sender and subject. The caller clears the message. */
void ms_summarize(const struct ms_mail *mail, const struct ms_stored_message *stored,
                  struct ms_message *message);

/* The Date header, or else the time of delivery. */
uint32_t ms_summary_date(const struct ms_mail *mail, const struct ms_stored_message *stored);

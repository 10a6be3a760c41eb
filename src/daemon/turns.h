/* Items that wait under keys, where the keys take turns. Each call takes constant time. */
#pragma once

#include <glib.h>

struct ms_turns;

struct ms_turns *ms_turns_new(void);
/* The items are borrowed. */
void ms_turns_free(struct ms_turns **turns);

void ms_turns_push(struct ms_turns *turns, const char *key, void *item);

/* The oldest item of the key whose turn it is, or NULL. */
void *ms_turns_pop(struct ms_turns *turns);
/* All items of that key, oldest first, or NULL. The caller frees the list. */
GList *ms_turns_pop_all(struct ms_turns *turns);

/* The folding rules, for one cluster: a character with those that join it, such as its accents.
 * Clusters fold independently of each other. This is the slow path behind ms_fold(). */
#pragma once

#include <glib.h>

/* Combining marks in a row past this number are dropped. Putting marks in order takes quadratic
 * time, and Unicode's stream-safe text format (UAX #15) sets the same limit. */
#define MS_CLUSTER_MAX_MARKS 30

enum ms_accents {
    MS_ACCENTS_DROP,
    MS_ACCENTS_KEEP,
};

/* Whether the character belongs to the cluster before it. */
bool ms_cluster_continues(gunichar code);

/* Appends the folded form of the cluster, with each white space or control character as a space.
 * Returns whether the cluster has accents to drop. */
bool ms_cluster_fold(const char *text, const char *end, enum ms_accents accents, GString *out);

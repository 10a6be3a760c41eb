/* Random text that mixes scripts, case, marks and white space in unlikely ways. */
#pragma once

#include <glib.h>

/* The caller owns the result. */
GString *random_text(GRand *random);

/* A random place between two characters of the text, or at either end. */
size_t random_cut(GRand *random, const GString *text);

/* Making a process give way to searches, by means that need no privilege. */
#pragma once

/* Adds to its niceness, and lowers its disk priority. 0 changes nothing. */
void ms_priority_lower(unsigned niceness);

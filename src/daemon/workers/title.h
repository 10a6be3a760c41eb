/* The name that ps and top show for a process. */
#pragma once

/* Call first, while argv is as the kernel laid it out. */
void ms_title_init(int argc, char **argv);
/* Overwrites the arguments. The title is cut to the room that they took. */
void ms_title_set(const char *title);

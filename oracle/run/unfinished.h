/* Leaves no partial file behind. */
#ifndef ORACLE_RUN_UNFINISHED_H
#define ORACLE_RUN_UNFINISHED_H

#include "npy/npy.h"

/* Removes the writer's temporary file on a fatal signal or at exit. The writer must be static. */
void remove_unfinished_at_any_end(const npy_writer *writer);

#endif

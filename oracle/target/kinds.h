/* The kinds of target, for target.c to choose from. */
#ifndef ORACLE_TARGET_KINDS_H
#define ORACLE_TARGET_KINDS_H

#include "target/process.h"
#include "target/target.h"

#include <exactq/exactq.h>

target *open_reference(void);
target *open_in_process(const char *name, exactq_isa isa);

/* Takes over `start`, whether or not it succeeds. `name` is copied. */
target *open_worker(const char *name, exactq_isa isa, launch start, message *error);

#endif

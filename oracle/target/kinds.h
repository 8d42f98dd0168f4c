/* The kinds of target, for target.c to choose from. */
#ifndef ORACLE_TARGET_KINDS_H
#define ORACLE_TARGET_KINDS_H

#include "target/process.h"
#include "target/route.h"
#include "target/target.h"

#include <exactq/exactq.h>

target *open_reference(void);
target *open_in_process(const char *name, exactq_isa isa);

/* Takes over `start`, whether or not it succeeds. `name` is copied. */
target *open_worker(const char *name, exactq_isa isa, launch start, message *error);

/* The route's worker, started by this command; and one for each of the route's vector lengths. */
target *open_routed(const char *name, exactq_isa isa, const route *way, const char *command,
                    message *error);
target *open_at_each_length(const char *name, exactq_isa isa, const route *way, message *error);

/* Whether a list with commas or spaces, which may be NULL, holds the name. */
bool list_names(const char *list, const char *name);

#endif

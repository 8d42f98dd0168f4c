/* How an ISA is reached from this host: in this process, under qemu, or through a launcher. */
#ifndef ORACLE_TARGET_ROUTE_H
#define ORACLE_TARGET_ROUTE_H

#include "case/case.h"

#include <exactq/exactq.h>
#include <limits.h>

typedef struct route {
    bool available, emulated, cpu_lacks_it;
    message why_not;
    const char *command; /* starts `worker`; NULL to run in this process */
    char worker[PATH_MAX];
    bool over_link;          /* the command is the user's, and may lead to another machine */
    const char *vector_bits; /* the lengths that the command takes as $VECTOR_BITS, or NULL */
} route;

/* Uses the worker `program` if one is given, and otherwise looks for one of the flavour. */
route route_find(const char *name, exactq_isa isa, const char *flavour, const char *program);

#endif

/* What a kernel was sent. */
#ifndef ORACLE_SOURCE_CENSUS_H
#define ORACLE_SOURCE_CENSUS_H

#include "case/classes.h"
#include "target/target.h"

typedef struct census {
    uint64_t calls, skipped, swept; /* the last counts the inputs that `prove` made in the worker */
    uint64_t classes[CLASS_COUNT];  /* calls that held each */
    uint64_t shortest, longest;     /* of `x` */
    uint64_t remainders;            /* bit n: a length of n, modulo LONGEST_STEP */
} census;

/* Counts the target's calls from now on. All targets that are watched must be of one kind, and
 * one at a time may be called, in this process or in a fork of it. */
void census_watch(target *watched);
const census *census_so_far(void);

#endif

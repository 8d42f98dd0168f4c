/* Counts of inputs, and the ranges of those that differ. Inputs are named by keys, which number
 * the values of a type in ascending order. */
#ifndef ORACLE_PROVE_SWEEP_TALLY_H
#define ORACLE_PROVE_SWEEP_TALLY_H

#include <stddef.h>
#include <stdint.h>

typedef struct key_range {
    uint32_t first, last;
} key_range;

typedef struct tally {
    uint64_t inputs, differing;
    uint64_t range_count;
    uint32_t last_differing;
    uint32_t listed, capacity; /* `ranges` holds the lowest ranges, as many as fit */
    key_range *ranges;
} tally;

/* Each adds inputs that lie above all that were added before. */
void tally_differing(tally *total, key_range keys);
void tally_merge(tally *total, const tally *part);

#endif

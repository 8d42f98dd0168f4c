/* Splitting a real number into a fixed-point multiplier and a shift. */
#ifndef EXACTQ_PLAN_SPLIT_H
#define EXACTQ_PLAN_SPLIT_H

#include <stdint.h>

/* The number multiplier * 2^(shift - 31). */
typedef struct fixed_point {
    int32_t multiplier, shift;
} fixed_point;

typedef enum splitting {
    SPLIT_PLAIN = 1,
    SPLIT_FLUSHING,           /* a shift below -31 gives 0 */
    SPLIT_FLUSHING_AND_CAPPED /* and a shift above 30 gives the greatest number with that shift */
} splitting;

/* For a finite `real` that is not negative, given by its bits. */
fixed_point exactq_split(splitting split, uint64_t real);

#endif

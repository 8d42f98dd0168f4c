/* What the small calls and their kernels agree on. No table lists these kernels beside the stages,
 * so a linker that drops unused sections keeps only those of the calls that a program makes. */
#ifndef EXACTQ_KERNELS_SMALL_CALL_H
#define EXACTQ_KERNELS_SMALL_CALL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum small_formula {
    SMALL_TWICE_AWAY,
    SMALL_TWICE_UP,
    SMALL_ONCE_UP,
    SMALL_DIVIDE,
    SMALL_RECIPROCAL
} small_formula;

/* `rows` rows of `columns` elements, which are whole registers. Column i has channel `channel + i`,
 * or all have `channel` if they are the `same`. */
typedef struct small_block {
    size_t first, stride; /* in elements */
    size_t rows, columns;
    size_t channel;
    bool same;
} small_block;

typedef struct small_call {
    const char *x;
    char *y;
    const void *factor;   /* each channel's multiplier or scale */
    const int32_t *shift; /* each channel's */
    /* Of the bytes: each channel's, or NULL where all have `one_zero_point`. */
    const int32_t *zero_point;
    int32_t one_zero_point;
    int32_t min, max; /* of the bytes */
    small_formula formula;
    bool ties_away;   /* for quantize */
    bool shifts_left; /* may, in some channel */
} small_call;

typedef struct small_kernel {
    void (*run)(const small_call *call, const small_block *block);
    size_t lanes;
} small_kernel;

/* As in lane_form_of, one rounding needs a right shift of 2 or more. */
static inline int32_t least_right_shift(small_formula formula) {
    return formula == SMALL_ONCE_UP ? 2 : 0;
}

#endif

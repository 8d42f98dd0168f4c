/* Ways of making a call that must not change its result. All zeros is the plain way, and every
 * value is valid: what does not apply to a call or a CPU is ignored. */
#ifndef ORACLE_WORKER_MODIFIERS_H
#define ORACLE_WORKER_MODIFIERS_H

#include <stdbool.h>
#include <stdint.h>

enum { MODIFIER_SPLITS = 3 };

typedef struct modifiers {
    bool guard_before;          /* buffers start at a guard page, rather than end at one */
    uint8_t x_offset, y_offset; /* bytes between the guard page and the buffer */
    uint8_t x_row_padding, y_row_padding; /* elements between one row and the next */
    bool in_place; /* over x; but with `reverse_ranges`, libexactq writes over a w of x's shape */
    bool one_call; /* exactq_apply, rather than a plan */
    uint16_t splits[MODIFIER_SPLITS]; /* range cuts, in 65536ths of the tensor; 0 is none */
    bool reverse_ranges;
    uint8_t rounding; /* modulo 4: to nearest, down, up, towards zero */
    bool flush_to_zero;
    bool traps;        /* unmask every floating-point exception */
    bool sticky_flags; /* set them all first; they must stay set */
} modifiers;

#endif

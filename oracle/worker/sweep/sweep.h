/* The part of a proof that runs beside the kernel, so that no input crosses a pipe. This folder
 * needs only libc, and is linked into every worker. */
#ifndef ORACLE_WORKER_SWEEP_SWEEP_H
#define ORACLE_WORKER_SWEEP_SWEEP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SWEEP_BATCH = 4096, SWEEP_REPLY_RANGES = 500 };

/* Keys number the values of the input type in ascending order. */
typedef struct key_range {
    uint32_t first, last;
} key_range;

/* Counts of inputs, and the ranges of those that differ. */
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

/* The formulas with 32-bit outputs, whose steps are too many to list. They are worked in integers
 * alone, so that they share neither code nor floating-point hardware with any kernel. */
typedef enum exact_formula {
    EXACT_QUANTIZE_DIVIDE,     /* round(f32(x / factor)), plus the output zero point */
    EXACT_QUANTIZE_DIVIDE_F16, /* the same, with x and the quotient in that format */
    EXACT_QUANTIZE_DIVIDE_BF16,
    EXACT_QUANTIZE_MULTIPLY, /* round(f32(x * factor)), plus the output zero point */
    EXACT_DEQUANTIZE,        /* f32(f32(d) * factor), where d = x + bias - zero_point */
    EXACT_REQUANTIZE,        /* round(f32(f32(d) * factor)), plus the output zero point */
    EXACT_FLOAT_FLOW_F32,    /* TVM's flows, with every step in that format */
    EXACT_FLOAT_FLOW_F64,
    EXACT_ONE_ROUNDING, /* d * multiplier * 2^(shift - 31) */
    EXACT_TWO_ROUNDINGS
} exact_formula;

typedef enum exact_ties { TIES_EVEN, TIES_AWAY, TIES_UP } exact_ties;

typedef struct exact_model {
    exact_formula formula;
    exact_ties ties;      /* of the last rounding to an integer */
    uint32_t adds_in_f32; /* quantize: the zero point is added as an f32 */
    uint64_t factor;      /* the bits of a double */
    int32_t multiplier, shift;
    int32_t bias, zero_point, out_zero_point;
    int32_t out_min, out_max;
} exact_model;

/* The bits of the output for the bits of one input. */
uint32_t exact_output(const exact_model *model, uint32_t input);

/* The outputs for `count` inputs in order, between which the formula is monotone. */
void exact_outputs(const exact_model *model, const uint32_t *inputs, size_t count,
                   uint32_t *outputs);

/* `count` keys, `stride` apart. */
typedef struct span {
    uint32_t first, count, stride;
} span;

/* The bits of the output for every key after the plateau before, up to `last`. */
typedef struct plateau {
    uint32_t last, output;
} plateau;

typedef struct known_answer {
    uint32_t input, output; /* bits */
    uint32_t other_zero;    /* as in a request */
} known_answer;

/* Calls whose inputs move through a table, which has a row for each channel. The elements of a
 * channel take successive entries of its row, wrapping round. Each call starts `stride` further. */
typedef struct rotation {
    uint32_t calls, start, stride;
    uint32_t row_count, row_length;
    const known_answer *table;
    const uint32_t *row_of; /* for each element */
} rotation;

/* Which inputs to try, and what each must give: either spans or a rotation. */
typedef struct sweep_request {
    uint32_t in_bits, out_bits;
    uint32_t batch; /* the elements in the kernel's call */
    /* Outputs for which (bits & nan_mask) > nan_above are all alike. Zeros turn this off. */
    uint32_t nan_mask, nan_above;
    uint32_t other_zero; /* in spans, these bits will do where all 0 are expected */
    uint32_t flip;       /* an input's bits are key ^ flip */
    uint32_t span_count; /* ascending and disjoint */
    span *spans;
    uint32_t plateau_count; /* if there are none, `model` gives the outputs */
    plateau *plateaus;
    exact_model model;
    rotation rotation;
} sweep_request;

/* One prepared call. `run` takes `x` to `y`, which may be the same, or returns false. */
typedef struct sweep_kernel {
    void *x, *y;
    bool (*run)(void *context);
    void *context;
} sweep_kernel;

typedef enum sweep_end { SWEEP_DONE, SWEEP_GAVE_UP, SWEEP_CHANGED_INPUT } sweep_end;

/* Adds to `total`. With `stop_early` it ends on the first call that differs, which is then still in
 * the kernel's buffers. A rotation always does, and gives a place in its table for a key. */
sweep_end sweep_run(const sweep_request *request, const sweep_kernel *kernel, bool stop_early,
                    tally *total);

#endif

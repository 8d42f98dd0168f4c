/* A pipeline is the cheapest list of stages that is exact for a job's parameters. */
#ifndef EXACTQ_PLAN_PIPELINE_H
#define EXACTQ_PLAN_PIPELINE_H

#include "plan/job.h"

enum {
    MAX_STAGES = 9,
    TILE_BYTES = 4096 /* what one stage hands to the next, within the first cache */
};

/* A lone stage needs no tile in memory. This still bounds what one NaN makes it do twice, and keeps
 * that within the second cache. */
enum { LONE_STAGE_TILE = 1 << 16 };

/* Fills the columns that the pipeline's cores read, for one parameter set. */
typedef void derive_fn(const job *j, size_t index, int32_t entry[COLUMNS]);

/* How a table follows from f32 scales and zero points, where it can be filled a column at a time.
 */
typedef enum scale_form { NOT_BY_COLUMN, SCALE_AS_IT_IS, SCALE_INVERTED, SCALE_SPLIT } scale_form;

typedef struct column_recipe {
    scale_form scale;
    int zero_column;
    int32_t zero_moved_by;
} column_recipe;

/* What a binary op has in place of stages and a table. */
typedef struct binary_core {
    binary_kernel kernel;
    bool swaps; /* the kernel takes w as its x, and x as its w */
    size_t w_elements;
    binary_terms terms;
} binary_core;

struct pipeline {
    exactq_isa isa;
    const kernel_set *kernels; /* the scalar set, where the ISA's own would flush subnormals */
    unsigned in_bits, out_bits;
    size_t stage_count;
    uint8_t stages[MAX_STAGES];
    size_t tile; /* the most elements that go through the stages at once */
    bool streams;
    bool takes_one_set; /* in each call of a stage */
    constants constants;
    derive_fn *derive;
    column_recipe by_column; /* gives what `derive` does */
    binary_core binary;
};

static inline bool is_binary(const pipeline *p) {
    return p->stage_count == 0;
}

void exactq_make_pipeline(const job *j, pipeline *p);

/* For api/short_call.c: the one stage from f32 to bytes, whose scale it puts into `entry`. It gives
 * STAGE_COUNT for a dialect or a scale that needs more thought. */
stage exactq_plan_short_quantize(const variant *v, const float *scale, const kernel_set *kernels,
                                 int32_t entry[COLUMNS]);

/* For at most a tile of elements. */
void exactq_run_stages(const pipeline *p, const stage_call *call);

/* A planner that works in f32 calls this first. `factor` gives what it multiplies or divides by. */
void exactq_keep_subnormals(const job *j, float (*factor)(const job *, size_t), pipeline *p);

static inline void derive_by_column(const job *j, column_recipe recipe, pipeline *p) {
    if (has_f32_factors(j))
        p->by_column = recipe;
}

static inline void add_stage(pipeline *p, stage next) {
    p->stages[p->stage_count++] = (uint8_t)next;
}

static inline void add_integer_widener(pipeline *p) {
    if (p->in_bits < 32)
        add_stage(p, p->in_bits == 16 ? STAGE_widen16 : STAGE_widen8);
}

static inline void add_integer_narrower(pipeline *p) {
    if (p->out_bits < 32)
        add_stage(p, p->out_bits == 16 ? STAGE_narrow16 : STAGE_narrow8);
}

static inline void add_half_widener(exactq_type type, pipeline *p) {
    if (type != EXACTQ_F32)
        add_stage(p, type == EXACTQ_F16 ? STAGE_widen_f16 : STAGE_widen_bf16);
}

static inline void add_half_narrower(exactq_type type, pipeline *p) {
    if (type != EXACTQ_F32)
        add_stage(p, type == EXACTQ_F16 ? STAGE_narrow_f16 : STAGE_narrow_bf16);
}

static inline void add_rounding(pipeline *p) {
    add_stage(p, p->out_bits == 32   ? STAGE_round32
                 : p->out_bits == 16 ? STAGE_round16
                                     : STAGE_round8);
}

static inline void set_f64_scale(int32_t entry[COLUMNS], double scale) {
    entry[SCALE] = (int32_t)(bits_of_f64(scale) >> 32);
    entry[SCALE_LOW] = (int32_t)(uint32_t)bits_of_f64(scale);
}

static inline int32_t mask_if(bool condition) {
    return -(int32_t)condition;
}

#endif

/* A recipe is the cheapest pipeline of stages that is exact for a job's parameters. */
#ifndef EXACTQ_PLAN_RECIPE_H
#define EXACTQ_PLAN_RECIPE_H

#include "plan/dialects.h"
#include "plan/types.h"

enum {
    MAX_STAGES = 7,
    TILE_BYTES = 4096 /* what one stage hands to the next, within the first cache */
};

/* Fills the columns that the recipe's cores read, for one parameter set. */
typedef void derive_fn(const exactq_desc *desc, size_t index, int32_t entry[COLUMNS]);

typedef struct recipe {
    exactq_isa isa;
    const kernel_set *kernels; /* the scalar set, where the ISA's own would flush subnormals */
    size_t elements;
    unsigned in_bits, out_bits;
    size_t stage_count;
    uint8_t stages[MAX_STAGES];
    size_t stretch; /* the most elements that go through the stages at once */
    bool streams;
    constants constants;
    derive_fn *derive;
} recipe;

/* For a valid descriptor. Its shape is not read. */
void exactq_make_recipe(const exactq_desc *desc, size_t elements, recipe *r);

/* Each adds the stages of its op, from 8 bits or more to 8 bits or more. */
void exactq_plan_quantize(const exactq_desc *desc, recipe *r);
void exactq_plan_dequantize(const exactq_desc *desc, recipe *r);
void exactq_plan_fixed_point(const exactq_desc *desc, recipe *r);
void exactq_plan_float_requantize(const exactq_desc *desc, recipe *r);

/* Dialect ONE's lower limit for u8. */
float exactq_nudged_min(const exactq_desc *desc, size_t index);

static inline void add_stage(recipe *r, stage next) {
    r->stages[r->stage_count++] = (uint8_t)next;
}

static inline void add_integer_widener(recipe *r) {
    if (r->in_bits < 32)
        add_stage(r, r->in_bits == 16 ? STAGE_widen16 : STAGE_widen8);
}

static inline void add_integer_narrower(recipe *r) {
    if (r->out_bits < 32)
        add_stage(r, r->out_bits == 16 ? STAGE_narrow16 : STAGE_narrow8);
}

static inline void add_rounding(recipe *r) {
    add_stage(r, r->out_bits == 32   ? STAGE_round32
                 : r->out_bits == 16 ? STAGE_round16
                                     : STAGE_round8);
}

static inline float scale_of(const exactq_desc *desc, size_t index) {
    const exactq_type real = desc->op == EXACTQ_DEQUANTIZE ? desc->out : desc->in;
    return real == EXACTQ_F32 ? desc->scale[index] : exactq_round_to_type(real, desc->scale[index]);
}

static inline int32_t zero_point_of(const exactq_desc *desc, size_t index) {
    if (desc->zero_point_count == 0)
        return 0;
    return desc->zero_point[desc->zero_point_count == 1 ? 0 : index];
}

static inline bool has_zero_points(const exactq_desc *desc) {
    int32_t any = 0;
    for (size_t i = 0; i < desc->zero_point_count; i++)
        any |= desc->zero_point[i];
    return any != 0;
}

static inline void set_f64_scale(int32_t entry[COLUMNS], double scale) {
    entry[SCALE] = (int32_t)(bits_of_f64(scale) >> 32);
    entry[SCALE_LOW] = (int32_t)(uint32_t)bits_of_f64(scale);
}

static inline int32_t mask_if(bool condition) {
    return -(int32_t)condition;
}

#endif

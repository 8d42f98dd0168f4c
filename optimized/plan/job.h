/* A job is a descriptor that has passed its checks, with what they found. */
#ifndef EXACTQ_PLAN_JOB_H
#define EXACTQ_PLAN_JOB_H

#include "isa/isa.h"
#include "plan/dialects.h"
#include "plan/geometry.h"

struct job {
    exactq_desc desc; /* a copy of this version's size */
    const variant *variant;
    const type_info *in, *out;
    exactq_type scale_type;   /* what each scale is rounded to */
    exactq_type precision;    /* what the factor that is derived from it is rounded to */
    bool scale_is_inverted;   /* `scale` holds what to multiply by */
    bool has_wide_difference; /* x + bias - zero point may not fit int32 */
    bool runs_once;           /* it has no plan, so planning counts toward its time */
    geometry shape;
    size_t w_elements; /* of a binary op; otherwise 0 */
};

static inline float scale_of(const job *j, size_t index) {
    return round_to_type(j->scale_type, j->desc.scale[index]);
}

/* What quantize divides by, or dequantize multiplies by. */
static inline float factor_of(const job *j, size_t index) {
    const float scale = scale_of(j, index);
    return j->precision == j->scale_type ? scale : round_to_type(j->precision, scale);
}

static inline bool has_f32_factors(const job *j) {
    return j->scale_type == EXACTQ_F32 && j->precision == EXACTQ_F32;
}

/* A quick test of many parameters. False may also mean that they are too few for it. */
static inline bool are_many_within(const job *j, const void *words, size_t count, int32_t mask,
                                   key_range limits) {
    return count >= MAX_LANES && exactq_kernels_of(exactq_resolve_isa(j->desc.isa))
                                     ->are_within(words, count, mask, limits);
}

/* From an array that holds none, one for all parameter sets, or one for each. */
static inline int32_t integer_at(const int32_t *values, size_t count, size_t index) {
    return count == 0 ? 0 : values[count == 1 ? 0 : index];
}

static inline int32_t zero_point_of(const job *j, size_t index) {
    return integer_at(j->desc.zero_point, j->desc.zero_point_count, index);
}

static inline int32_t w_zero_point_of(const job *j) {
    return integer_at(j->desc.w_zero_point, j->desc.w_zero_point_count, 0);
}

static inline int32_t bias_of(const job *j, size_t index) {
    return integer_at(j->desc.bias, j->desc.bias_count, index);
}

/* What rescale and requantize subtract from x. */
static inline int64_t offset_of(const job *j, size_t index) {
    return (int64_t)zero_point_of(j, index) - bias_of(j, index);
}

/* Whether every offset fits int32, so that x less it needs at most 33 bits. */
static inline bool offsets_fit(const job *j) {
    for (size_t i = 0; j->desc.bias_count != 0 && i < j->desc.param_count; i++) {
        if (offset_of(j, i) != (int32_t)offset_of(j, i))
            return false;
    }
    return true;
}

/* Requantize's and mul's scale * w_scale / out_scale, in each type. */

static inline float w_scale_of(const job *j, size_t index) {
    return j->desc.w_scale[j->desc.w_scale_count == 1 ? 0 : index];
}

static inline float ratio_f32_of(const job *j, size_t index) {
    const float *scale = j->desc.scale;
    return (j->desc.w_scale ? scale[0] * w_scale_of(j, index) : scale[index]) / j->desc.out_scale;
}

/* The product is exact. It is doubled for the reason that plan/reciprocal.h gives. */
static inline double ratio_f64_of(const job *j, size_t index) {
    if (!j->desc.w_scale)
        return (double)j->desc.scale[index] / j->desc.out_scale;
    return 2.0 * j->desc.scale[0] * w_scale_of(j, index) / (2.0 * j->desc.out_scale);
}

/* Dialect ONE's limits for u8. */

static inline float nudged_min_of(const job *j, size_t index) {
    if (j->desc.nudged_min)
        return j->desc.nudged_min[index];
    return (float)-zero_point_of(j, index) * scale_of(j, index);
}

static inline float nudged_max_of(const job *j, size_t index) {
    if (j->desc.nudged_max)
        return j->desc.nudged_max[index];
    return (float)(255 - zero_point_of(j, index)) * scale_of(j, index);
}

#endif

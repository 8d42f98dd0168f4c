/* A job is a descriptor that has passed its checks, with what they found. */
#ifndef EXACTQ_PLAN_JOB_H
#define EXACTQ_PLAN_JOB_H

#include "plan/dialects.h"
#include "plan/geometry.h"

struct job {
    exactq_desc desc; /* a copy of this version's size */
    const variant *variant;
    exactq_type scale_type; /* what each scale is rounded to */
    geometry shape;
};

static inline float scale_of(const job *j, size_t index) {
    return round_to_type(j->scale_type, j->desc.scale[index]);
}

static inline int32_t zero_point_of(const job *j, size_t index) {
    if (j->desc.zero_point_count == 0)
        return 0;
    return j->desc.zero_point[j->desc.zero_point_count == 1 ? 0 : index];
}

static inline bool has_zero_points(const job *j) {
    int32_t any = 0;
    for (size_t i = 0; i < j->desc.zero_point_count; i++)
        any |= j->desc.zero_point[i];
    return any != 0;
}

/* Requantize's ratio of scales, rounded once to each type. */

static inline float ratio_f32_of(const job *j, size_t index) {
    return j->desc.scale[index] / j->desc.out_scale;
}

static inline double ratio_f64_of(const job *j, size_t index) {
    return (double)j->desc.scale[index] / j->desc.out_scale;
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

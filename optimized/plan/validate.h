/* Refusing bad calls. All of this runs in the default floating-point mode. */
#ifndef EXACTQ_PLAN_VALIDATE_H
#define EXACTQ_PLAN_VALIDATE_H

#include "plan/job.h"

/* Every call with a descriptor starts here. It copies one of any version's size to `desc`, and
 * checks the ISA. */
exactq_status exactq_read_desc(const exactq_desc *given, exactq_desc *desc);

typedef struct optional_fields {
    bool scale_type, precision, epilogue, symmetric, w;
} optional_fields;

/* Refuses a field that is set, but that the call would ignore. */
exactq_status exactq_check_unused(const exactq_desc *desc, optional_fields takes);

/* Whether it leaves out every field that only some ops take, as most calls do. */
static inline bool is_plain(const exactq_desc *d) {
    const uintptr_t arrays = (uintptr_t)d->w_scale | (uintptr_t)d->bias | (uintptr_t)d->w_shape |
                             (uintptr_t)d->w_zero_point;
    const size_t counts = d->w_scale_count | d->bias_count | d->w_rank | d->w_zero_point_count;
    return (arrays | counts | d->scale_type | d->precision | d->w_type | d->symmetric) == 0;
}

exactq_status exactq_check_clamp(const exactq_desc *desc);

/* All of a descriptor for exactq_apply or a plan. */
exactq_status exactq_check_job(const exactq_desc *given, job *j);

/* The same, for a descriptor that is in the job already, with a valid size and ISA. */
exactq_status exactq_check_read_job(job *j);

exactq_status exactq_check_buffers(const void *x, unsigned in_bits, const void *y,
                                   unsigned out_bits, const geometry *shape);

/* The differences are unsigned, so the one from the later buffer to the earlier is huge. */
static inline bool are_apart(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
    return (uintptr_t)b - (uintptr_t)a >= a_bytes && (uintptr_t)a - (uintptr_t)b >= b_bytes;
}

#endif

/* Refusing bad calls. All of this runs in the default floating-point mode. */
#ifndef EXACTQ_PLAN_VALIDATE_H
#define EXACTQ_PLAN_VALIDATE_H

#include "plan/geometry.h"

/* The checks that every call with a descriptor starts with. */
exactq_status exactq_check_header(const exactq_desc *desc);

exactq_status exactq_check_clamp(const exactq_desc *desc);

/* All of a descriptor for exactq_apply or a plan. */
exactq_status exactq_check_job(const exactq_desc *desc, geometry *shape);

exactq_status exactq_check_buffers(const void *x, unsigned in_bits, const void *y,
                                   unsigned out_bits, size_t elements);

#endif

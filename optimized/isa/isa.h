/* The kernel sets, and which of them this CPU can run. */
#ifndef EXACTQ_ISA_ISA_H
#define EXACTQ_ISA_ISA_H

#include "exactq/exactq.h"
#include "kernels/kernels.h"

extern const kernel_set exactq_scalar_kernels, exactq_sse41_kernels, exactq_avx2_kernels,
    exactq_avx512_kernels, exactq_neon_kernels, exactq_armv7_kernels, exactq_z14_kernels,
    exactq_z15_kernels;

/* The best ISA of this CPU. On each architecture an ISA implies those before it. */
exactq_isa exactq_detect_isa(void);

static inline exactq_isa exactq_resolve_isa(exactq_isa isa) {
    return isa == EXACTQ_ISA_BEST ? exactq_best_isa() : isa;
}

/* For an ISA that is available, other than EXACTQ_ISA_BEST. */
const kernel_set *exactq_kernels_of(exactq_isa isa);

#endif

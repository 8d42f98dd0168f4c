/* The kernel sets, and which of them this CPU can run. */
#ifndef EXACTQ_ISA_ISA_H
#define EXACTQ_ISA_ISA_H

#include "exactq/exactq.h"
#include "kernels/kernels.h"

/* NAME.c defines an ISA's kernels, and detect.c its test. */
#define DECLARE_ISA(name)                                                                          \
    extern const kernel_set exactq_##name##_kernels;                                               \
    bool exactq_cpu_has_##name(void)

DECLARE_ISA(scalar);
DECLARE_ISA(sse41);
DECLARE_ISA(avx2);
DECLARE_ISA(avx512);
DECLARE_ISA(neon);
DECLARE_ISA(armv7);
DECLARE_ISA(z14);
DECLARE_ISA(z15);
DECLARE_ISA(cortex_m4);
DECLARE_ISA(helium);
DECLARE_ISA(rvv);

static inline exactq_isa exactq_resolve_isa(exactq_isa isa) {
    return isa == EXACTQ_ISA_BEST ? exactq_best_isa() : isa;
}

/* For an ISA that is available, other than EXACTQ_ISA_BEST. */
const kernel_set *exactq_kernels_of(exactq_isa isa);

#endif

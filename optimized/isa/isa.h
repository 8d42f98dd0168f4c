/* The kernel sets, and which of them this CPU can run. */
#ifndef EXACTQ_ISA_ISA_H
#define EXACTQ_ISA_ISA_H

#include "exactq/exactq.h"
#include "kernels/kernels.h"
#include "kernels/small_call.h"

#if defined(EXACTQ_FOR_X86)
#define EACH_VECTOR_ISA(ROW) ROW(SSE41, sse41) ROW(AVX2, avx2) ROW(AVX512, avx512)
#elif defined(EXACTQ_FOR_AARCH64)
#define EACH_VECTOR_ISA(ROW) ROW(NEON, neon)
#elif defined(EXACTQ_FOR_ARMV7)
#define EACH_VECTOR_ISA(ROW) ROW(ARMV7, armv7)
#elif defined(EXACTQ_FOR_S390X)
#define EACH_VECTOR_ISA(ROW) ROW(Z14, z14) ROW(Z15, z15)
#elif defined(EXACTQ_FOR_CORTEX_M4)
#define EACH_VECTOR_ISA(ROW) ROW(CORTEX_M4, cortex_m4)
#elif defined(EXACTQ_FOR_CORTEX_M55)
#define EACH_VECTOR_ISA(ROW) ROW(HELIUM, helium)
#elif defined(EXACTQ_FOR_RISCV64)
#define EACH_VECTOR_ISA(ROW) ROW(RVV, rvv)
#else
#define EACH_VECTOR_ISA(ROW)
#endif

/* The ISAs of this build, as their enumerators and their symbols spell them. */
#define EACH_BUILT_ISA(ROW) ROW(SCALAR, scalar) EACH_VECTOR_ISA(ROW)

/* NAME.c defines an ISA's kernels, and detect.c its test. */
#define DECLARE_ISA(NAME, name)                                                                    \
    extern const kernel_set exactq_##name##_kernels;                                               \
    extern const small_kernel exactq_##name##_small_rescale, exactq_##name##_small_quantize,       \
        exactq_##name##_small_dequantize;                                                          \
    bool exactq_cpu_has_##name(void);

EACH_BUILT_ISA(DECLARE_ISA)

static inline exactq_isa exactq_resolve_isa(exactq_isa isa) {
    return isa == EXACTQ_ISA_BEST ? exactq_best_isa() : isa;
}

/* For an ISA that is available, other than EXACTQ_ISA_BEST. */
const kernel_set *exactq_kernels_of(exactq_isa isa);

#endif

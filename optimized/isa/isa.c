#include "isa/isa.h"

#include <stdatomic.h>

enum { ISA_COUNT = EXACTQ_ISA_Z15 + 1 };

static const char *const names[ISA_COUNT] = {"native", "scalar", "sse41", "avx2", "avx512",
                                             "neon",   "armv7",  "z14",   "z15"};

static const kernel_set *const built[ISA_COUNT] = {
    [EXACTQ_ISA_SCALAR] = &exactq_scalar_kernels,
#if defined(EXACTQ_FOR_X86)
    [EXACTQ_ISA_SSE41] = &exactq_sse41_kernels,
    [EXACTQ_ISA_AVX2] = &exactq_avx2_kernels,
    [EXACTQ_ISA_AVX512] = &exactq_avx512_kernels,
#elif defined(EXACTQ_FOR_AARCH64)
    [EXACTQ_ISA_NEON] = &exactq_neon_kernels,
#elif defined(EXACTQ_FOR_ARMV7)
    [EXACTQ_ISA_ARMV7] = &exactq_armv7_kernels,
#elif defined(EXACTQ_FOR_S390X)
    [EXACTQ_ISA_Z14] = &exactq_z14_kernels,
    [EXACTQ_ISA_Z15] = &exactq_z15_kernels,
#endif
};

exactq_isa exactq_best_isa(void) {
    /* Asking the CPU takes microseconds in a virtual machine. Threads that race store one value. */
    static atomic_int known;
    int isa = atomic_load_explicit(&known, memory_order_relaxed);
    if (isa == EXACTQ_ISA_BEST) {
        isa = (int)exactq_detect_isa();
        atomic_store_explicit(&known, isa, memory_order_relaxed);
    }
    return (exactq_isa)isa;
}

bool exactq_isa_available(exactq_isa isa) {
    return isa == EXACTQ_ISA_BEST || ((unsigned)isa <= (unsigned)exactq_best_isa() && built[isa]);
}

const char *exactq_isa_name(exactq_isa isa) {
    return (unsigned)isa < ISA_COUNT ? names[isa] : NULL;
}

const kernel_set *exactq_kernels_of(exactq_isa isa) {
    return built[isa];
}

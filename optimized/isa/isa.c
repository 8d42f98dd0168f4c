#include "isa/isa.h"

#include <stdatomic.h>

typedef struct isa_info {
    const char *name;
    const kernel_set *kernels; /* NULL if the ISA is not in this build */
    bool (*available)(void);
    atomic_int answer; /* of `available`, once it has been asked */
} isa_info;

enum { NOT_ASKED, NO, YES };

#define BUILT(name) &exactq_##name##_kernels, exactq_cpu_has_##name, NOT_ASKED
#define NOT_BUILT(name) NULL, NULL, NO

#ifdef EXACTQ_FOR_X86
#define ON_X86 BUILT
#else
#define ON_X86 NOT_BUILT
#endif
#ifdef EXACTQ_FOR_AARCH64
#define ON_AARCH64 BUILT
#else
#define ON_AARCH64 NOT_BUILT
#endif
#ifdef EXACTQ_FOR_ARMV7
#define ON_ARMV7 BUILT
#else
#define ON_ARMV7 NOT_BUILT
#endif
#ifdef EXACTQ_FOR_S390X
#define ON_S390X BUILT
#else
#define ON_S390X NOT_BUILT
#endif
#ifdef EXACTQ_FOR_CORTEX_M4
#define ON_CORTEX_M4 BUILT
#else
#define ON_CORTEX_M4 NOT_BUILT
#endif
#ifdef EXACTQ_FOR_CORTEX_M55
#define ON_CORTEX_M55 BUILT
#else
#define ON_CORTEX_M55 NOT_BUILT
#endif
#ifdef EXACTQ_FOR_RISCV64
#define ON_RISCV64 BUILT
#else
#define ON_RISCV64 NOT_BUILT
#endif

/* As ROW in plan/rows.h, but the row keeps its answer. */
#define ISA(key, ...)                                                                              \
    case EXACTQ_ISA_##key: {                                                                       \
        static isa_info row = {__VA_ARGS__};                                                       \
        return &row;                                                                               \
    }

/* Of the ISAs that a CPU has, the last is the best. None is taken to imply another. */
static isa_info *isa_info_of(exactq_isa isa) {
    // clang-format off
    switch (isa) {
    ISA(BEST, "native", NULL, NULL, YES)
    ISA(SCALAR, "scalar", BUILT(scalar))
    ISA(SSE41, "sse41", ON_X86(sse41))
    ISA(AVX2, "avx2", ON_X86(avx2))
    ISA(AVX512, "avx512", ON_X86(avx512))
    ISA(NEON, "neon", ON_AARCH64(neon))
    ISA(ARMV7, "armv7", ON_ARMV7(armv7))
    ISA(Z14, "z14", ON_S390X(z14))
    ISA(Z15, "z15", ON_S390X(z15))
    ISA(CORTEX_M4, "cortex-m4", ON_CORTEX_M4(cortex_m4))
    ISA(HELIUM, "helium", ON_CORTEX_M55(helium))
    ISA(RVV, "rvv", ON_RISCV64(rvv))
    }
    // clang-format on
    static isa_info unknown = {NULL, NULL, NULL, NO};
    return &unknown;
}

/* Asking the CPU takes microseconds in a virtual machine. Threads that race store one value. */
bool exactq_isa_available(exactq_isa isa) {
    isa_info *row = isa_info_of(isa);
    int answer = atomic_load_explicit(&row->answer, memory_order_relaxed);
    if (answer == NOT_ASKED) {
        answer = NO + row->available();
        atomic_store_explicit(&row->answer, answer, memory_order_relaxed);
    }
    return answer == YES;
}

static exactq_isa find_best_isa(void) {
    exactq_isa best = EXACTQ_ISA_SCALAR;
    for (exactq_isa isa = best; exactq_isa_name(isa); isa++) {
        if (exactq_isa_available(isa))
            best = isa;
    }
    return best;
}

exactq_isa exactq_best_isa(void) {
    static atomic_int known;
    int isa = atomic_load_explicit(&known, memory_order_relaxed);
    if (isa == EXACTQ_ISA_BEST) {
        isa = (int)find_best_isa();
        atomic_store_explicit(&known, isa, memory_order_relaxed);
    }
    return (exactq_isa)isa;
}

const char *exactq_isa_name(exactq_isa isa) {
    return isa_info_of(isa)->name;
}

const kernel_set *exactq_kernels_of(exactq_isa isa) {
    return isa_info_of(isa)->kernels;
}

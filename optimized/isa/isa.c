/* The tests of the CPU, the names and the kernels are three tables, so that a program which needs
 * only one of them links only that. */
#include "isa/isa.h"

#include <stdatomic.h>

#define TEST_OF(NAME, name) [EXACTQ_ISA_##NAME] = exactq_cpu_has_##name,
static bool (*const cpu_has[])(void) = {EACH_BUILT_ISA(TEST_OF)};
enum { BUILT_LIMIT = sizeof cpu_has / sizeof *cpu_has };

/* Asking the CPU takes microseconds in a virtual machine. Threads that race store one value. */
bool exactq_isa_available(exactq_isa isa) {
    enum { NOT_ASKED, NO, YES };
    static atomic_int answers[BUILT_LIMIT];
    if ((unsigned)isa >= BUILT_LIMIT || !cpu_has[isa])
        return isa == EXACTQ_ISA_BEST;
    int answer = atomic_load_explicit(&answers[isa], memory_order_relaxed);
    if (answer == NOT_ASKED) {
        answer = NO + cpu_has[isa]();
        atomic_store_explicit(&answers[isa], answer, memory_order_relaxed);
    }
    return answer == YES;
}

/* Of the ISAs that a CPU has, the last is the best. None is taken to imply another. */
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
    // clang-format off
    switch (isa) {
    case EXACTQ_ISA_BEST: return "native";
    case EXACTQ_ISA_SCALAR: return "scalar";
    case EXACTQ_ISA_SSE41: return "sse41";
    case EXACTQ_ISA_AVX2: return "avx2";
    case EXACTQ_ISA_AVX512: return "avx512";
    case EXACTQ_ISA_NEON: return "neon";
    case EXACTQ_ISA_ARMV7: return "armv7";
    case EXACTQ_ISA_Z14: return "z14";
    case EXACTQ_ISA_Z15: return "z15";
    case EXACTQ_ISA_CORTEX_M4: return "cortex-m4";
    case EXACTQ_ISA_HELIUM: return "helium";
    case EXACTQ_ISA_RVV: return "rvv";
    }
    // clang-format on
    return NULL;
}

#define KERNELS_OF(NAME, name) [EXACTQ_ISA_##NAME] = &exactq_##name##_kernels,

const kernel_set *exactq_kernels_of(exactq_isa isa) {
    static const kernel_set *const kernels[] = {EACH_BUILT_ISA(KERNELS_OF)};
    return kernels[isa];
}

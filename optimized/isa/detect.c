/* Whether this CPU and its operating system can run each ISA. */
#include "isa/isa.h"

bool exactq_cpu_has_scalar(void) {
    return true;
}

#if defined(EXACTQ_FOR_X86)
#include <cpuid.h>

/* Which registers the operating system saves. */
static unsigned saved_state(void) {
    unsigned low;
    unsigned high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

typedef struct features {
    unsigned basic, extended, state;
} features;

static bool has_all(features wanted) {
    unsigned unused;
    features found = {0};
    __get_cpuid(1, &unused, &unused, &found.basic, &unused);
    __get_cpuid_count(7, 0, &unused, &found.extended, &unused, &unused);
    found.state = found.basic & bit_OSXSAVE ? saved_state() : 0;
    return ((wanted.basic & ~found.basic) | (wanted.extended & ~found.extended) |
            (wanted.state & ~found.state)) == 0;
}

#define SSE41_BASIC (bit_SSSE3 | bit_SSE4_1)
#define AVX2_BASIC (SSE41_BASIC | bit_AVX | bit_FMA | bit_F16C)
#define AVX512_EXTENDED (bit_AVX2 | bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL)
enum { YMM_STATE = 0x06, ZMM_STATE = 0xe6 };

bool exactq_cpu_has_sse41(void) {
    return has_all((features){SSE41_BASIC, 0, 0});
}

bool exactq_cpu_has_avx2(void) {
    return has_all((features){AVX2_BASIC, bit_AVX2, YMM_STATE});
}

bool exactq_cpu_has_avx512(void) {
    return has_all((features){AVX2_BASIC, AVX512_EXTENDED, ZMM_STATE});
}

#elif defined(EXACTQ_FOR_AARCH64)

bool exactq_cpu_has_neon(void) {
    return true;
}

#elif defined(EXACTQ_FOR_ARMV7)
#include <sys/auxv.h>

bool exactq_cpu_has_armv7(void) {
    enum { HWCAP_HAS_NEON = 1 << 12 };
    return getauxval(AT_HWCAP) & HWCAP_HAS_NEON;
}

#elif defined(EXACTQ_FOR_S390X)
#include <sys/auxv.h>

enum { FACILITY_WORDS = 3, VECTOR_ENHANCEMENTS_1 = 135, VECTOR_ENHANCEMENTS_2 = 148 };

static bool has_facility(unsigned bit) {
    uint64_t facilities[FACILITY_WORDS] = {0};
    register unsigned long last_word __asm__("r0") = FACILITY_WORDS - 1;
    __asm__ volatile("stfle %1" : "+d"(last_word), "+Q"(facilities) : : "cc");
    return facilities[bit / 64] >> (63 - bit % 64) & 1;
}

/* HWCAP says whether the kernel saves vector registers. qemu leaves out its later bits. */
bool exactq_cpu_has_z14(void) {
    return (getauxval(AT_HWCAP) & HWCAP_S390_VX) && has_facility(VECTOR_ENHANCEMENTS_1);
}

bool exactq_cpu_has_z15(void) {
    return exactq_cpu_has_z14() && has_facility(VECTOR_ENHANCEMENTS_2);
}

#elif defined(EXACTQ_FOR_CORTEX_M4)

/* Firmware is compiled for one CPU, and the compiler's flags have chosen these kernels. */
bool exactq_cpu_has_cortex_m4(void) {
    return true;
}

#elif defined(EXACTQ_FOR_CORTEX_M55)

bool exactq_cpu_has_helium(void) {
    return true;
}

#elif defined(EXACTQ_FOR_RISCV64)
#include <sys/auxv.h>

/* V means version 1.0, with registers of at least 128 bits. */
bool exactq_cpu_has_rvv(void) {
    return getauxval(AT_HWCAP) >> ('V' - 'A') & 1;
}

#endif

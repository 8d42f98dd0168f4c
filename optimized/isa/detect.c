#include "isa/isa.h"

#if defined(EXACTQ_FOR_X86)
#include <cpuid.h>

/* Which registers the operating system saves. */
static unsigned saved_state(void) {
    unsigned low;
    unsigned high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

exactq_isa exactq_detect_isa(void) {
    enum { YMM_STATE = 0x06, ZMM_STATE = 0xe6 };
    unsigned unused;
    unsigned basic = 0;
    unsigned extended = 0;
    __get_cpuid(1, &unused, &unused, &basic, &unused);
    __get_cpuid_count(7, 0, &unused, &extended, &unused, &unused);
    const unsigned state = basic & bit_OSXSAVE ? saved_state() : 0;

    /* Each ISA needs all that the one before it does. */
    const unsigned sse41_lacks = ~basic & (bit_SSSE3 | bit_SSE4_1);
    const unsigned avx2_lacks = sse41_lacks | (~state & YMM_STATE) |
                                (~basic & (bit_AVX | bit_FMA | bit_F16C)) | (~extended & bit_AVX2);
    const unsigned avx512_lacks =
        avx2_lacks | (~state & ZMM_STATE) |
        (~extended & (bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL));
    return (exactq_isa)(EXACTQ_ISA_SCALAR + !sse41_lacks + !avx2_lacks + !avx512_lacks);
}

#elif defined(EXACTQ_FOR_AARCH64)

exactq_isa exactq_detect_isa(void) {
    return EXACTQ_ISA_NEON;
}

#elif defined(EXACTQ_FOR_ARMV7)
#include <sys/auxv.h>

exactq_isa exactq_detect_isa(void) {
    enum { HWCAP_HAS_NEON = 1 << 12 };
    return getauxval(AT_HWCAP) & HWCAP_HAS_NEON ? EXACTQ_ISA_ARMV7 : EXACTQ_ISA_SCALAR;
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

exactq_isa exactq_detect_isa(void) {
    /* HWCAP says whether the kernel saves vector registers. qemu leaves out its later bits. */
    if (!(getauxval(AT_HWCAP) & HWCAP_S390_VX) || !has_facility(VECTOR_ENHANCEMENTS_1))
        return EXACTQ_ISA_SCALAR;
    return has_facility(VECTOR_ENHANCEMENTS_2) ? EXACTQ_ISA_Z15 : EXACTQ_ISA_Z14;
}

#else

exactq_isa exactq_detect_isa(void) {
    return EXACTQ_ISA_SCALAR;
}

#endif

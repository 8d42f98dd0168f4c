/* What the block primitives of AVX2 and AVX-512 share. blocks/primitives.h says what each means. */
#ifndef EXACTQ_BLOCKS_ISA_X86_H
#define EXACTQ_BLOCKS_ISA_X86_H

#include "blocks/little_endian.h"

/* The index with which a shuffle of bytes gives each lane the two that start at its bit. */
INLINE vi32 byte_pairs(vi32 place) {
    return (place >> 3) * 0x101 + 0x100;
}

/* A shuffle with this puts the low three bytes of each lane together, at the start of each 16. */
#define WITHOUT_TOP_BYTES _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0)

/* Joins the four codes of 6 bits in each lane. */
INLINE vi32 join_fours(vi32 bytes) {
    const vi32 pairs = (bytes & 0x003f003f) | (bytes >> 2 & 0x0fc00fc0);
    return (pairs & 0xfff) | (pairs >> 4 & 0xfff000);
}

#define fifth_bits fifth_bits
INLINE uint32_t fifth_bits(const uint8_t bytes[16]) {
    return (uint32_t)_mm_movemask_epi8(_mm_slli_epi16(_mm_loadu_si128((const void *)bytes), 3));
}

#endif

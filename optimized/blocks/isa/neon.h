/* NEON's own form of a primitive. blocks/small_floats.h says what it means. */
#ifndef EXACTQ_BLOCKS_ISA_NEON_H
#define EXACTQ_BLOCKS_ISA_NEON_H

#include "isa/neon.h"

/* The table has the top 16 bits of each magnitude. An index past its end gives the zeros below. */
#define decode_e2m1 decode_e2m1
INLINE vf32 decode_e2m1(vi32 code) {
    const vu16 tops = {0, 0x3f00, 0x3f80, 0x3fc0, 0x4000, 0x4040, 0x4080, 0x40c0};
    const vi32 places = (code & 7) * 0x02020000 + 0x0100ffff;
    const vi32 magnitude = (vi32)vqtbl1q_u8((uint8x16_t)tops, (uint8x16_t)places);
    return as_f32(choose(splat(INT32_MIN), shift_left_by(code, 28), magnitude));
}

#endif

/* The conversions to and from f64, for ARMv7 NEON and Helium, whose vectors have no such type. */
#ifndef EXACTQ_ISA_F64_BY_LANES_H
#define EXACTQ_ISA_F64_BY_LANES_H

INLINE vf64 f64_from_i32(vi32 v, int half) {
    return (vf64){v[2 * half], v[2 * half + 1]};
}

INLINE vf64 f64_from_f32(vf32 v, int half) {
    return (vf64){v[2 * half], v[2 * half + 1]};
}

INLINE vi32 i32_from_f64(vf64 first, vf64 second) {
    return (vi32){(int32_t)first[0], (int32_t)first[1], (int32_t)second[0], (int32_t)second[1]};
}

INLINE vf32 f32_from_f64(vf64 first, vf64 second) {
    return (vf32){(float)first[0], (float)first[1], (float)second[0], (float)second[1]};
}

#endif

/* The primitives that an ISA may leave out, built from those that it must have. An ISA that has an
 * instruction for one defines it, and a macro of the same name. */
#ifndef EXACTQ_KERNELS_OPTIONAL_H
#define EXACTQ_KERNELS_OPTIONAL_H

INLINE vf32 splat_f32(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return as_f32(splat(bits));
}

INLINE vf32 choose_f32(vi32 mask, vf32 if_set, vf32 otherwise) {
    return as_f32(choose(mask, as_i32(if_set), as_i32(otherwise)));
}

INLINE vf32 mask_f32(vi32 mask, vf32 v) {
    return as_f32(mask & as_i32(v));
}

INLINE vf64 choose_f64(vi64 mask, vf64 if_set, vf64 otherwise) {
    return as_f64((mask & as_i64(if_set)) | (~mask & as_i64(otherwise)));
}

#if ROUNDS_WHILE_SHIFTING
INLINE vi32 choose_if_less(vi32 a, vi32 b, vi32 if_less, vi32 otherwise) {
    return choose(is_greater(b, a), if_less, otherwise);
}
#endif

#ifndef max_u32
INLINE vi32 max_u32(vi32 a, vi32 b) {
    return ~min_u32(~a, ~b);
}
#endif

/* As load_u16, but to the high half of each lane. */
#ifndef load_high16
INLINE vi32 load_high16(const void *from) {
    return shift_left_by(load_u16(from), 16);
}
#endif

#ifndef choose_by_nan
INLINE vi32 choose_by_nan(vf32 v, vi32 if_nan, vi32 otherwise) {
    return choose(is_number(v), otherwise, if_nan);
}
#endif

/* Two registers, as store_low16 stores one. */
#ifndef store_low16_pair
INLINE void store_low16_pair(void *to, vi32 first, vi32 second) {
    store_low16(to, first);
    store_low16((char *)to + sizeof(int16_t[LANES]), second);
}
#endif

/* The nearest whole number, for any v. Ties go away from zero if the mask says so, else to even. */
#ifndef whole_f32
INLINE vf32 whole_f32(vf32 v, int32_t ties_away) {
    const vf32 no_fraction = splat_f32(0x1p23F);
    const vf32 magnitude = mask_f32(splat(INT32_MAX), v);
    const vf32 even = subtract_f32(add_f32(magnitude, no_fraction), no_fraction);
    const vi32 tie_went_down =
        is_equal(as_i32(subtract_f32(magnitude, even)), as_i32(splat_f32(0.5F)));
    const vf32 whole = add_f32(even, mask_f32(tie_went_down & ties_away, splat_f32(1)));
    return choose_f32(is_less_f32(magnitude, no_fraction),
                      as_f32(as_i32(whole) | (as_i32(v) & INT32_MIN)), v);
}
#endif

#ifndef floor_f32
INLINE vf32 floor_f32(vf32 v) {
    const vf32 nearest = whole_f32(v, 0);
    return subtract_f32(nearest, mask_f32(is_less_f32(v, nearest), splat_f32(1)));
}
#endif

/* A NaN gives `min`. */
#ifndef clamp_f64
INLINE vf64 clamp_f64(vf64 v, double min, double max) {
    v = choose_f64(is_less_f64(splat_f64(min), v), v, splat_f64(min));
    return choose_f64(is_less_f64(v, splat_f64(max)), v, splat_f64(max));
}
#endif

/* These two need a magnitude below 2^51. */

INLINE vf64 nearest_even_f64(vf64 v) {
    return (v + 0x1.8p52) - 0x1.8p52;
}

#ifndef floor_f64
INLINE vf64 floor_f64(vf64 v) {
    const vf64 nearest = nearest_even_f64(v);
    return nearest - as_f64(is_less_f64(v, nearest) & as_i64(splat_f64(1)));
}
#endif

#endif

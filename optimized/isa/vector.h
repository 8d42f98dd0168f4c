/* The vector types, and the primitives that compilers express well on any ISA. An ISA's header
 * defines VECTOR_BYTES, includes this, and adds the rest. scalar.h says what each means. */
#ifndef EXACTQ_ISA_VECTOR_H
#define EXACTQ_ISA_VECTOR_H

#include "isa/inline.h"
#include "kernels/kernels.h"

#include <string.h>

enum { LANES = VECTOR_BYTES / 4 };
/* Not int32_t, which is long on bare metal, where intrinsics still take vectors of int. */
typedef int vi32 __attribute__((vector_size(VECTOR_BYTES)));
typedef unsigned vu32 __attribute__((vector_size(VECTOR_BYTES)));
typedef float vf32 __attribute__((vector_size(VECTOR_BYTES)));
typedef double vf64 __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t vi64 __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t vi16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t vu16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t vu8 __attribute__((vector_size(VECTOR_BYTES)));

/* These serve the primitives below, and are the ISA's to define. The order of a narrow16's lanes
 * is the ISA's own; narrow8 undoes it. All three arithmetic ones are signed and saturate. */
INLINE vi16 narrow16(vi32 first, vi32 second);
INLINE vu8 narrow8(vi16 first, vi16 second);
INLINE vi16 add_saturate16(vi16 a, vi16 b);
INLINE vu8 min_i8(vu8 a, vu8 b);
/* Half a register of bytes in memory, and a register of 16-bit lanes that are below 256. */
INLINE vu16 load_bytes_as16(const void *from);
INLINE void store_16_as_bytes(void *to, vu16 v);

INLINE vi32 choose(vi32 mask, vi32 if_set, vi32 otherwise);

INLINE vi32 splat(int32_t value) {
    return (vi32){0} + value;
}

INLINE vf32 as_f32(vi32 bits) {
    return (vf32)bits;
}

INLINE vi32 as_i32(vf32 v) {
    return (vi32)v;
}

#ifdef __ARM_FEATURE_MVE
/* Helium moves unaligned memory only as bytes, which compilers do not see for themselves. */
INLINE vi32 load32(const void *from);
INLINE void store32(void *to, vi32 v);
#else
INLINE vi32 load32(const void *from) {
    vi32 v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void store32(void *to, vi32 v) {
    memcpy(to, &v, sizeof v);
}
#endif

INLINE vi32 add_wrap(vi32 a, vi32 b) {
    return (vi32)((vu32)a + (vu32)b);
}

INLINE vi32 subtract_wrap(vi32 a, vi32 b) {
    return (vi32)((vu32)a - (vu32)b);
}

INLINE vi32 multiply_low(vi32 a, vi32 b) {
    return (vi32)((vu32)a * (vu32)b);
}

INLINE vi32 is_greater(vi32 a, vi32 b) {
    return (vi32)(a > b);
}

INLINE vi32 is_equal(vi32 a, vi32 b) {
    return (vi32)(a == b);
}

INLINE vi32 shift_left_by(vi32 v, int count) {
    return (vi32)((vu32)v << count);
}

INLINE vf32 divide_f32(vf32 a, vf32 b) {
    return a / b;
}

/* Compilers will not use a unit that flushes subnormals for these, so its header has its own. */
#if !FLUSHES_SUBNORMALS
INLINE vf32 add_f32(vf32 a, vf32 b) {
    return a + b;
}

INLINE vf32 subtract_f32(vf32 a, vf32 b) {
    return a - b;
}

INLINE vf32 multiply_f32(vf32 a, vf32 b) {
    return a * b;
}

INLINE vi32 is_less_f32(vf32 a, vf32 b) {
    return (vi32)(a < b);
}

INLINE vi32 is_number(vf32 v) {
    return (vi32)(v == v); // NOLINT(misc-redundant-expression): false for a NaN
}
#endif

INLINE vf64 as_f64(vi64 bits) {
    return (vf64)bits;
}

INLINE vi64 as_i64(vf64 v) {
    return (vi64)v;
}

INLINE vf64 splat_f64(double value) {
    return value - (vf64){0};
}

INLINE vi64 is_less_f64(vf64 a, vf64 b) {
    return (vi64)(a < b);
}

INLINE vf64 load_f64(const void *from, int half) {
    vf64 v;
    memcpy(&v, (const char *)from + half * sizeof v, sizeof v);
    return v;
}

INLINE vi16 splat16(int32_t value) {
    return (vi16){0} + (int16_t)value;
}

INLINE vu8 splat8(int32_t value) {
    return (vu8){0} + (uint8_t)value;
}

INLINE vi32 to_bytes(const vi32 v[BATCH_REGISTERS], const vi32 offset[BATCH_REGISTERS], int32_t min,
                     int32_t max) {
    const vi16 first = narrow16(v[0], v[1]);
    const vi16 second = narrow16(v[2], v[3]);
    const vi16 first_offset = narrow16(offset[0], offset[1]);
    const vi16 second_offset = narrow16(offset[2], offset[3]);
    /* With `min` moved to -128, narrowing does the lower clamp, whatever the type's sign. For the
     * whole range of i8 it does both. */
    const int32_t move = min + 128;
    vu8 bytes;
    if ((move | (max - INT8_MAX)) == 0) {
        bytes = narrow8(add_saturate16(first, first_offset), add_saturate16(second, second_offset));
    } else {
        const vu8 moved = narrow8(add_saturate16(first, first_offset - splat16(move)),
                                  add_saturate16(second, second_offset - splat16(move)));
        bytes = min_i8(moved, splat8(max - move)) + splat8(move);
    }
    return (vi32)bytes;
}

/* Where the first and second byte of a pair lie in a 16-bit lane. */
enum { FIRST_BYTE = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 8 : 0, SECOND_BYTE = 8 - FIRST_BYTE };

INLINE void pack_pairs(void *to, const void *from, int bits) {
    const vu16 pairs = (vu16)load32(from);
    const vu16 mask = (vu16)splat16((1 << bits) - 1);
    store_16_as_bytes(to, (pairs >> FIRST_BYTE & mask) | (pairs >> SECOND_BYTE & mask) << bits);
}

INLINE void unpack_pairs(void *to, const void *from, int bits) {
    const vu16 pairs = load_bytes_as16(from);
    const vu16 mask = (vu16)splat16((1 << bits) - 1);
    store32(to, (vi32)((pairs & mask) << FIRST_BYTE | (pairs >> bits & mask) << SECOND_BYTE));
}

#if VECTOR_BYTES == 16
INLINE vi32 spread(const int32_t *table, vi32 index, bool far) {
    (void)far;
    return choose(is_equal(index, splat(0)), splat(table[0]), splat(table[1]));
}
#endif

#if !ROUNDING_SATURATES
INLINE vi16 min_i16(vi16 a, vi16 b);
INLINE bool any_set(vi16 mask);

/* Folds a batch into `seen`, which starts at 0. The narrowing is shared with to_bytes. */
INLINE vi32 note_lowest(vi32 seen, const vi32 v[BATCH_REGISTERS]) {
    return (vi32)min_i16((vi16)seen, min_i16(narrow16(v[0], v[1]), narrow16(v[2], v[3])));
}

/* Whether any value noted was -32768 or less. */
INLINE bool saw_lowest(vi32 seen) {
    return any_set((vi16)((vi16)seen == splat16(INT16_MIN)));
}
#endif

#endif

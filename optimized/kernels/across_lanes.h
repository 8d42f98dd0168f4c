/* Combining the lanes of several registers, which costs far less than one register at a time. */
#ifndef EXACTQ_KERNELS_ACROSS_LANES_H
#define EXACTQ_KERNELS_ACROSS_LANES_H

typedef vi32 combine_fn(vi32 a, vi32 b);

#if VECTOR_BYTES == 4

/* Lane i combines all the lanes of v[i], in some order. It overwrites v. */
INLINE vi32 combine_each(vi32 v[LANES], combine_fn *combine) {
    (void)combine;
    return v[0];
}

/* Whether a mask is set in any lane. */
INLINE bool any_lane(vi32 mask) {
    return mask != 0;
}

#else

/* As floats, because x86 has a shuffle of two registers for those that needs no index. */
#ifdef __clang__
#define SHUFFLED(a, b, ...) as_i32(__builtin_shufflevector(as_f32(a), as_f32(b), __VA_ARGS__))
#else
#define SHUFFLED(a, b, ...) as_i32(__builtin_shuffle(as_f32(a), as_f32(b), (vi32){__VA_ARGS__}))
#endif

/* A quad is four lanes. PAIRED takes every second lane of a quad of a, and then of that of b. */
#define QUAD(first) (first), (first) + 1, (first) + 2, (first) + 3
#define PAIRED(first) (first), (first) + 2, (first) + LANES, (first) + LANES + 2
#if VECTOR_BYTES == 16
#define ALTERNATE_LANES(odd) PAIRED(odd)
#elif VECTOR_BYTES == 32
#define ALTERNATE_LANES(odd) PAIRED(odd), PAIRED(4 + (odd))
#define ALTERNATE_QUADS(odd) QUAD(4 * (odd)), QUAD(8 + 4 * (odd))
#else
#define ALTERNATE_LANES(odd) PAIRED(odd), PAIRED(4 + (odd)), PAIRED(8 + (odd)), PAIRED(12 + (odd))
#define ALTERNATE_QUADS(odd)                                                                       \
    QUAD(4 * (odd)), QUAD(8 + 4 * (odd)), QUAD(16 + 4 * (odd)), QUAD(24 + 4 * (odd))
#endif

INLINE vi32 combine_lanes(vi32 a, vi32 b, combine_fn *combine) {
    return combine(SHUFFLED(a, b, ALTERNATE_LANES(0)), SHUFFLED(a, b, ALTERNATE_LANES(1)));
}

/* Two rounds take four registers to one, in each of whose quads lane i stands for the ith of them.
 * The later rounds do to quads what those did to lanes. */
INLINE vi32 combine_each(vi32 v[LANES], combine_fn *combine) {
    UNROLLED for (size_t i = 0; i < LANES; i += 4) {
        v[i / 4] = combine_lanes(combine_lanes(v[i], v[i + 1], combine),
                                 combine_lanes(v[i + 2], v[i + 3], combine), combine);
    }
#if VECTOR_BYTES > 16
    UNROLLED for (size_t left = LANES / 4; left > 1; left /= 2) {
        UNROLLED for (size_t i = 0; i < left; i += 2) {
            v[i / 2] = combine(SHUFFLED(v[i], v[i + 1], ALTERNATE_QUADS(0)),
                               SHUFFLED(v[i], v[i + 1], ALTERNATE_QUADS(1)));
        }
    }
#endif
    return v[0];
}

#ifndef any_lane
INLINE bool any_lane(vi32 mask) {
    int64_t any = 0;
    UNROLLED_EIGHT for (size_t i = 0; i < LANES / 2; i++) {
        any |= ((vi64)mask)[i];
    }
    return any != 0;
}
#endif

#endif

#endif

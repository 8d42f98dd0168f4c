/* `limit`: reads every input byte and writes every output byte in the CPU's widest vectors, with
 * only the ORs that keep the loads alive. It rounds a ragged end up, into the buffers' padding. */
#include "contender.h"

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define STREAM(to, value) _mm512_stream_si512((__m512i *)(to), (__m512i)(value))
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#define STREAM(to, value) _mm256_stream_si256((__m256i *)(to), (__m256i)(value))
#elif defined(__SSE2__)
#define VECTOR_BYTES 16
#define STREAM(to, value) _mm_stream_si128((__m128i *)(to), (__m128i)(value))
#else
#define VECTOR_BYTES 16
#endif

#ifdef STREAM
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))

#define UNROLLED _Pragma("GCC unroll 32")

enum { MOST_A_TURN = 4 }; /* distinct vectors that are written */

typedef uint64_t vector __attribute__((vector_size(VECTOR_BYTES), may_alias));

INLINE void store(vector *to, vector value, bool streaming) {
#ifdef STREAM
    if (streaming) {
        STREAM(to, value);
        return;
    }
#endif
    (void)streaming;
    *to = value;
}

INLINE const vector *input_end(const contender *self) {
    return (const vector *)self->x + ((self->work->x_bytes + VECTOR_BYTES - 1) / VECTOR_BYTES);
}

INLINE vector merge4(const vector *x) {
    return (x[0] | x[1]) | (x[2] | x[3]);
}

INLINE void read_only(const contender *self) {
    vector even = {0};
    vector odd = {0};
    for (const vector *x = self->x, *end = input_end(self); x < end; x += 8) {
        even |= merge4(x);
        odd |= merge4(x + 4);
    }
    *(vector *)self->y = even | odd;
}

/* Each turn reads `reads` vectors and writes `writes`, and one of the two divides the other. */
INLINE void move_in_turns(const contender *self, int reads, int writes, bool streaming) {
    vector *y = self->y;
    const int merged = reads > writes ? reads / writes : 1;
    for (const vector *x = self->x, *end = input_end(self); x < end; x += reads, y += writes) {
        vector values[MOST_A_TURN];
        UNROLLED for (int i = 0; i < reads / merged; i++) {
            values[i] = x[i * merged];
            UNROLLED for (int j = 1; j < merged; j++) {
                values[i] |= x[(i * merged) + j];
            }
        }
        UNROLLED for (int i = 0; i < writes; i++) {
            store(&y[i], values[i * (reads / merged) / writes], streaming);
        }
    }
}

INLINE void move_bytes(const contender *self, bool streaming) {
    const job *work = self->work;
    if (work->op == JOB_MIN_MAX) {
        read_only(self);
        return;
    }
#define TURNS_OF(reads, writes)                                                                    \
    case 16 * (reads) / (writes):                                                                  \
        move_in_turns(self, reads, writes, streaming);                                             \
        break
    switch (16 * work->in_bits / work->out_bits) {
        TURNS_OF(32, 1);
        TURNS_OF(16, 1);
        TURNS_OF(8, 1);
        TURNS_OF(4, 1);
        TURNS_OF(4, 2);
        TURNS_OF(4, 4);
        TURNS_OF(2, 4);
        TURNS_OF(1, 4);
        TURNS_OF(1, 8);
        TURNS_OF(1, 16);
    default:
        give_up("limit has no loop for these types");
    }
}

static void call_limit(contender *self) {
    move_bytes(self, false);
}

contender *open_limit(const job *work, const void *x, void *y, pthreadpool_t pool) {
    return contender_create(&(contender){call_limit, NULL, work, x, y, pool}, sizeof(contender));
}

#ifdef STREAM
static void call_streaming(contender *self) {
    move_bytes(self, true);
    _mm_sfence();
}

contender *open_limit_streaming(const job *work, const void *x, void *y, pthreadpool_t pool) {
    return contender_create(&(contender){call_streaming, NULL, work, x, y, pool},
                            sizeof(contender));
}
#endif

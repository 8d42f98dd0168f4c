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

INLINE void narrow(const contender *self, int ratio, bool streaming) {
    vector *y = self->y;
    for (const vector *x = self->x, *end = input_end(self); x < end; x += ratio) {
        vector merged = merge4(x);
        if (ratio == 8) {
            merged |= merge4(x + 4);
        }
        store(y++, merged, streaming);
    }
}

INLINE void widen(const contender *self, bool streaming) {
    vector *y = self->y;
    for (const vector *x = self->x, *end = input_end(self); x < end; x++, y += 4) {
        const vector value = *x;
        store(&y[0], value, streaming);
        store(&y[1], value, streaming);
        store(&y[2], value, streaming);
        store(&y[3], value, streaming);
    }
}

INLINE void move_bytes(const contender *self, bool streaming) {
    if (self->work->op == JOB_MIN_MAX) {
        read_only(self);
    } else if (self->work->op == EXACTQ_DEQUANTIZE) {
        widen(self, streaming);
    } else if (self->work->out == EXACTQ_I4) {
        narrow(self, 8, streaming);
    } else {
        narrow(self, 4, streaming);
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

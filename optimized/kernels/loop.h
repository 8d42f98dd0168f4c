/* The one loop that every kernel with parameters runs. It finds each lane's parameters, and is
 * specialised by what it computes and how it stores. */
#ifndef EXACTQ_KERNELS_LOOP_H
#define EXACTQ_KERNELS_LOOP_H

#include "isa/hints.h"

enum { BATCH = BATCH_REGISTERS * LANES };
_Static_assert(MAX_BATCH >= BATCH_REGISTERS * LANES, "tables are padded for no longer a batch");

/* Weights mostly come in blocks of 32. A batch that holds two has a loop of its own for them. */
#define USUAL_BLOCK 32
#define HOLDS_TWO_BLOCKS (VECTOR_BYTES == 2 * USUAL_BLOCK)

/* The parameters of one register. Compilers drop the columns that a core does not read. */
typedef struct lanes {
    vi32 column[COLUMNS];
    bool same; /* in every lane */
} lanes;

/* A local copy of the call. Without it, compilers must assume that each store through `y` may have
 * changed the call, and read it again. */
typedef struct loop_state {
    const char *x;
    char *y;
    size_t done; /* elements */
    bool streams_bytes;
    constants k;
    vi32 seen; /* see store8_noting_lowest */
} loop_state;

/* Gives the register that starts at element `i`. */
typedef vi32 compute_fn(const loop_state *s, size_t i, const lanes *p);
/* Takes a register one step through a formula. */
typedef vi32 step_fn(vi32 v, const lanes *p, const constants *k);
/* Stores the registers that start at element s->done. */
typedef void store_fn(loop_state *s, const vi32 *v, const vi32 *out_zero);

typedef enum addressing { ONE_ENTRY, TWO_ENTRIES, ENTRY_PER_LANE, ACROSS_RUNS } addressing;

INLINE lanes one_entry(const table_position *at, size_t offset) {
    lanes p = {.same = true};
    UNROLLED for (size_t c = 0; c < COLUMNS; c++) {
        p.column[c] = splat(at->column[c][at->entry + offset]);
    }
    return p;
}

INLINE lanes entry_per_lane(const table_position *at, size_t lane) {
    lanes p = {.same = false};
    UNROLLED for (size_t c = 0; c < COLUMNS; c++) {
        p.column[c] = load32(at->column[c] + at->entry + lane);
    }
    return p;
}

/* Element i of the batch takes entry at->entry + result[i]. With runs of 3 and 2 elements left in
 * this one, the result is 0 0 1 1 1 2 2 2 and so on. A batch crosses the end of a long run once at
 * most, so all runs of MAX_BATCH or more share one list. */
INLINE const int32_t *entries_ahead(const table_position *at) {
    return at->ahead + ((at->run < MAX_BATCH ? at->run : MAX_BATCH) - at->left);
}

INLINE lanes spread_entries(const table_position *at, size_t first, const int32_t *index,
                            bool far) {
    lanes p = {.same = false};
    UNROLLED for (size_t c = 0; c < COLUMNS; c++) {
        p.column[c] = spread(at->column[c] + at->entry + first, load32(index), far);
    }
    return p;
}

INLINE lanes across_runs(const table_position *at, size_t lane) {
    const int32_t *ahead = entries_ahead(at);
#if SPREADS_A_BATCH
    /* The registers all count from the batch's first entry, and so share their loads of the table.
     * Only with runs of 3 or 4 does the second half reach past one register of entries. */
    if (lane >= BATCH / 2 && __builtin_expect(at->run < 5, false))
        return spread_entries(at, 0, ahead + lane, true);
    return spread_entries(at, 0, ahead + lane, false);
#else
    if (lane == 0)
        return spread_entries(at, 0, ahead, false);
    return spread_entries(at, (uint32_t)ahead[lane],
                          at->ahead + (uint32_t)ahead[AHEAD_LENGTH + lane], false);
#endif
}

INLINE lanes lanes_of(const table_position *at, addressing mode, size_t r) {
#if HOLDS_TWO_BLOCKS
    if (mode == TWO_ENTRIES)
        return one_entry(at, r * LANES / USUAL_BLOCK);
#endif
    return mode == ENTRY_PER_LANE ? entry_per_lane(at, r * LANES) : across_runs(at, r * LANES);
}

INLINE void advance_entry(table_position *at, size_t entries) {
    at->entry += entries;
    if (at->entry >= at->cycle)
        at->entry -= at->cycle;
}

INLINE void do_batch(loop_state *s, const table_position *at, addressing mode, const lanes *shared,
                     size_t registers, compute_fn *compute, store_fn *store) {
    vi32 v[BATCH_REGISTERS];
    vi32 out_zero[BATCH_REGISTERS];
    UNROLLED for (size_t r = 0; r < registers; r++) {
        const lanes p = mode == ONE_ENTRY ? *shared : lanes_of(at, mode, r);
        v[r] = compute(s, s->done + r * LANES, &p);
        out_zero[r] = p.column[OUT_ZERO];
    }
    store(s, v, out_zero);
    s->done += registers * LANES;
}

/* The most used kernels take BATCH_REGISTERS at a time. The rest take one, and are a quarter the
 * size. Returns `seen`. */
INLINE vi32 for_each_batch(const stage_call *call, size_t registers, compute_fn *compute,
                           store_fn *store) {
    loop_state s = {call->x, call->y, 0, call->streams_bytes, *call->constants, splat(0)};
    table_position at = call->at;
    const size_t count = call->count;
    const size_t batch = registers * LANES;

    if (at.run == 1) {
        while (s.done < count) {
            do_batch(&s, &at, ENTRY_PER_LANE, NULL, registers, compute, store);
            advance_entry(&at, batch);
        }
        return s.seen;
    }

#if HOLDS_TWO_BLOCKS
    if (batch == BATCH && at.run == USUAL_BLOCK && at.left == USUAL_BLOCK) {
        while (s.done < count) {
            do_batch(&s, &at, TWO_ENTRIES, NULL, registers, compute, store);
            advance_entry(&at, 2);
        }
        return s.seen;
    }
#endif

    while (s.done < count) {
        if (at.left >= batch) {
            const lanes shared = one_entry(&at, 0);
            const size_t length =
                (at.left < count - s.done ? at.left : count - s.done) / batch * batch;
            const size_t end = s.done + length;
            do {
                do_batch(&s, &at, ONE_ENTRY, &shared, registers, compute, store);
            } while (s.done < end);
            at.left -= length;
            if (at.left == 0) {
                at.left = at.run;
                advance_entry(&at, 1);
            }
        } else {
            do {
                /* Advancing first lets the next batch's table lookups start early. */
                const table_position here = at;
                const int32_t *next = entries_ahead(&at) + batch;
                at.left = at.run - (uint32_t)next[AHEAD_LENGTH];
                advance_entry(&at, (uint32_t)next[0]);
                do_batch(&s, &here, ACROSS_RUNS, NULL, registers, compute, store);
            } while (at.left < batch && s.done < count);
        }
    }
    return s.seen;
}

/* Reading inputs and parameters. */

INLINE vi32 input_i32(const loop_state *s, size_t i) {
    return load32(s->x + 4 * i);
}

INLINE vf32 input_f32(const loop_state *s, size_t i) {
    return as_f32(input_i32(s, i));
}

INLINE vf32 column_f32(const lanes *p, int column) {
    return as_f32(p->column[column]);
}

/* A kernel between 32 and 8 bits is limited by the memory on its 32-bit side, so it prefetches
 * that. The distances were found by timing. */

INLINE void prefetch_batch_of_words(uintptr_t address, bool from_memory) {
    enum { LINE = 64 };
    UNROLLED for (size_t end = LINE; end <= sizeof(vi32[BATCH_REGISTERS]); end += LINE) {
        prefetch(address + end, from_memory);
    }
}

INLINE void prefetch_input(const loop_state *s) {
    prefetch_batch_of_words((uintptr_t)s->x + 4 * s->done + 1536, false);
}

INLINE void prefetch_output(const loop_state *s) {
    prefetch_batch_of_words((uintptr_t)s->y + 4 * s->done + 448, false);
}

/* Stores. */

INLINE void store_words(loop_state *s, const vi32 *v, const vi32 *out_zero) {
    (void)out_zero;
    store32(s->y + 4 * s->done, v[0]);
}

INLINE void store_batch_of_words(loop_state *s, const vi32 *v, const vi32 *out_zero) {
    (void)out_zero;
    prefetch_output(s);
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        store32(s->y + 4 * (s->done + r * LANES), v[r]);
    }
}

INLINE void put_bytes(const loop_state *s, vi32 bytes) {
#if HAS_STREAMING
    if (__builtin_expect(s->streams_bytes, false)) {
        store_streaming(s->y + s->done, bytes);
        return;
    }
#endif
    store32(s->y + s->done, bytes);
}

/* For a kernel whose input has 32 bits. */
INLINE void store_bytes(const loop_state *s, vi32 bytes) {
    prefetch_input(s);
#if HAS_STREAMING
    if (__builtin_expect(s->streams_bytes, false))
        prefetch_batch_of_words((uintptr_t)s->x + 4 * s->done + 8192, true);
#endif
    put_bytes(s, bytes);
}

/* Adds each lane's zero point, and clamps. */
INLINE void store8(loop_state *s, const vi32 *v, const vi32 *out_zero) {
    store_bytes(s, to_bytes(v, out_zero, s->k.min, s->k.max));
}

INLINE vi32 offset_bytes(const vi32 *v, int32_t offset, const constants *k) {
    const vi32 offsets[BATCH_REGISTERS] = {splat(offset), splat(offset), splat(offset),
                                           splat(offset)};
    return to_bytes(v, offsets, k->min, k->max);
}

/* Adds the tensor's one output zero point, and clamps. */
INLINE void store8_one_zero(loop_state *s, const vi32 *v, const vi32 *out_zero) {
    (void)out_zero;
    store_bytes(s, offset_bytes(v, s->k.out_zero_point, &s->k));
}

#endif

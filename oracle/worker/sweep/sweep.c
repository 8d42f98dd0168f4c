/* The comparing loop. It has no floating point, which is slow under emulation. */
#include "worker/sweep/sweep.h"

#include "worker/arena.h"
#include "worker/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each array has a word for each element of the kernel's call. */
typedef struct batch {
    uint32_t *inputs;
    uint32_t *x, *expected; /* stored as the kernel's tensors are */
    uint32_t *column;       /* in a rotation, the entry of its row that each element has */
    size_t count;           /* the rest of the call repeats the last input */
} batch;

/* How far the request has got. */
typedef struct span_position {
    size_t span, plateau;
    uint32_t taken; /* from that span */
} span_position;

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static uint32_t load(const void *tensor, uint32_t bits, size_t index) {
    const uint8_t *at = (const uint8_t *)tensor + index * bits / 8;
    uint32_t whole = 0;
    uint16_t half = 0;
    if (bits == 32)
        memcpy(&whole, at, sizeof whole);
    else if (bits == 16)
        memcpy(&half, at, sizeof half);
    else
        whole = (uint32_t)*at >> (index * bits % 8) & ((1U << bits) - 1);
    return whole | half;
}

/* Elements must be stored in ascending order: one that starts a byte clears the rest of it. */
static void store(void *tensor, uint32_t bits, size_t index, uint32_t value) {
    uint8_t *at = (uint8_t *)tensor + index * bits / 8;
    const uint16_t half = (uint16_t)value;
    const size_t offset = index * bits % 8;
    if (bits == 32)
        memcpy(at, &value, sizeof value);
    else if (bits == 16)
        memcpy(at, &half, sizeof half);
    else
        *at = (uint8_t)((offset ? *at : 0) | value << offset);
}

static void fill_words(uint32_t *words, size_t count, uint32_t value, uint32_t increment) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++, value += increment)
        words[i] = value;
}

/* Stores `count` copies of a value, in whole words where it can. */
static void store_run(uint32_t *tensor, uint32_t bits, size_t index, size_t count, uint32_t value) {
    const size_t end = index + count;
    for (; index < end && index * bits % 32 != 0; index++)
        store(tensor, bits, index, value);
    const size_t words = (end - index) * bits / 32;
    fill_words(tensor + index * bits / 32, words,
               value * (UINT32_MAX / (UINT32_MAX >> (32 - bits))), 0);
    for (index += words * 32 / bits; index < end; index++)
        store(tensor, bits, index, value);
}

/* Takes the next inputs of one span that fit the batch and, if there are plateaus, share one. */
static void take(const sweep_request *request, span_position *at, batch *work) {
    const span *from = &request->spans[at->span];
    const uint32_t stride = from->stride;
    const uint32_t key = from->first + at->taken * stride;
    size_t count = least(from->count - at->taken, request->batch - work->count);
    if (request->plateau_count) {
        while (at->plateau + 1 < request->plateau_count &&
               request->plateaus[at->plateau].last < key)
            at->plateau++;
        const plateau *current = &request->plateaus[at->plateau];
        count = least(count - 1, (current->last - key) / stride) + 1;
        store_run(work->expected, request->out_bits, work->count, count, current->output);
    }
    /* A flip changes the sign bit alone, or else every bit, so that the inputs' bits descend. */
    fill_words(work->inputs + work->count, count, key ^ request->flip,
               request->flip & 1 ? -stride : stride);
    work->count += count;
    at->taken += (uint32_t)count;
    if (at->taken == from->count) {
        at->span++;
        at->taken = 0;
    }
}

static void fill_from_spans(const sweep_request *request, span_position *at, batch *work) {
    work->count = 0;
    while (work->count < request->batch && at->span < request->span_count)
        take(request, at, work);
    if (!request->plateau_count)
        exact_outputs(&request->model, work->inputs, work->count, work->expected);
    const size_t spare = request->batch - work->count;
    store_run(work->inputs, 32, work->count, spare, work->inputs[work->count - 1]);
    store_run(work->expected, request->out_bits, work->count, spare,
              load(work->expected, request->out_bits, work->count - 1));
}

/* Stores words at their own width. `tensor` may be `values`. */
static void pack(void *tensor, uint32_t bits, const uint32_t *values, size_t count) {
    if (bits == 8) {
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)tensor)[i] = (uint8_t)values[i];
    } else if (bits < 32) {
        size_t i = 0;
        for (; bits == 4 && i + 1 < count; i += 2)
            ((uint8_t *)tensor)[i / 2] = (uint8_t)(values[i] | values[i + 1] << 4);
        for (; i < count; i++)
            store(tensor, bits, i, values[i]);
    }
}

static uint32_t *allocate_words(size_t count) {
    enum { CACHE_LINE = 64 };
    const size_t bytes = (count * 4 / CACHE_LINE + 1) * CACHE_LINE;
    uint32_t *words = aligned_alloc(CACHE_LINE, bytes);
    if (!words) {
        perror("exactq: cannot hold a sweep's inputs");
        exit(2);
    }
    return memset(words, 0, bytes);
}

static void start_rotation(const sweep_request *request, batch *work) {
    const rotation *turns = &request->rotation;
    uint32_t *taken = allocate_words(turns->row_count);
    for (size_t i = 0; i < request->batch; i++)
        work->column[i] = (turns->start + taken[turns->row_of[i]]++) % turns->row_length;
    free(taken);
    work->count = request->batch;
}

static size_t table_index(const rotation *turns, const batch *work, size_t element) {
    return (size_t)turns->row_of[element] * turns->row_length + work->column[element];
}

static void fill_from_rotation(const sweep_request *request, batch *work) {
    const rotation turns = request->rotation;
    for (size_t i = 0; i < work->count; i++) {
        const uint32_t column = work->column[i] + turns.stride;
        work->column[i] = column < turns.row_length ? column : column - turns.row_length;
        const known_answer entry = turns.table[table_index(&turns, work, i)];
        work->inputs[i] = entry.input;
        work->expected[i] = entry.output;
    }
    pack(work->expected, request->out_bits, work->expected, work->count);
}

static bool is_right(const sweep_request *request, const batch *work, const uint8_t *y,
                     size_t index) {
    const size_t end = (index + 1) * request->out_bits;
    if (index + 1 == request->batch && end % 8 && y[end / 8] >> end % 8)
        return false; /* the spare bits of the last byte must be zero */
    const uint32_t expected = load(work->expected, request->out_bits, index);
    const uint32_t got = load(y, request->out_bits, index);
    const rotation *turns = &request->rotation;
    const uint32_t other_zero = turns->calls
                                    ? turns->table[table_index(turns, work, index)].other_zero
                                    : request->other_zero;
    return got == expected || (expected == 0 && got == other_zero) ||
           ((got & request->nan_mask) > request->nan_above &&
            (expected & request->nan_mask) > request->nan_above);
}

static void compare(const sweep_request *request, const batch *work, const void *y, tally *total) {
    const rotation *turns = &request->rotation;
    total->inputs += work->count;
    if (bytes_equal(work->expected, y, packed_bytes(request->out_bits, request->batch)))
        return;
    for (size_t i = 0; i < request->batch && !(turns->calls && total->differing); i++) {
        const uint32_t key =
            turns->calls ? (uint32_t)table_index(turns, work, i) : work->inputs[i] ^ request->flip;
        const bool counted = total->differing > 0 && total->last_differing == key;
        if (!counted && !is_right(request, work, y, i))
            tally_differing(total, (key_range){key, key});
    }
}

/* Every output starts wrong, so that a kernel cannot pass by leaving one unwritten. */
static sweep_end try_batch(const sweep_request *request, const batch *work,
                           const sweep_kernel *kernel, tally *total) {
    const uint8_t *expected = (const uint8_t *)work->expected;
    uint8_t *y = kernel->y;
    const size_t bytes = packed_bytes(request->out_bits, request->batch);
#pragma GCC unroll 4
    for (size_t i = 0; i < bytes; i++)
        y[i] = (uint8_t)~expected[i];
    pack(work->x, request->in_bits, work->inputs, request->batch);
    memcpy(kernel->x, work->x, packed_bytes(request->in_bits, request->batch));
    if (!kernel->run(kernel->context))
        return SWEEP_GAVE_UP;
    if (kernel->x != kernel->y &&
        !bytes_equal(kernel->x, work->x, packed_bytes(request->in_bits, request->batch)))
        return SWEEP_CHANGED_INPUT;
    compare(request, work, kernel->y, total);
    return SWEEP_DONE;
}

sweep_end sweep_run(const sweep_request *request, const sweep_kernel *kernel, bool stop_early,
                    tally *total) {
    const size_t size = request->batch;
    uint32_t *words = allocate_words(4 * size);
    batch work = {.inputs = words,
                  .expected = words + size,
                  .column = words + 2 * size,
                  .x = request->in_bits == 32 ? words : words + 3 * size};
    sweep_end end = SWEEP_DONE;
    for (span_position at = {0};
         !end && at.span < request->span_count && !(stop_early && total->differing);) {
        fill_from_spans(request, &at, &work);
        end = try_batch(request, &work, kernel, total);
    }
    if (request->rotation.calls)
        start_rotation(request, &work);
    for (size_t i = 0; !end && i < request->rotation.calls && !total->differing; i++) {
        fill_from_rotation(request, &work);
        end = try_batch(request, &work, kernel, total);
    }
    free(words);
    return end;
}

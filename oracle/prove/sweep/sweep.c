/* The comparing loop. It has no floating point, which is slow under emulation. */
#include "prove/sweep/job.h"

#include <string.h>

typedef struct batch {
    uint32_t inputs[SWEEP_MAX_BATCH];
    uint32_t expected[SWEEP_MAX_BATCH]; /* stored as the kernel's output is */
    size_t count;                       /* the rest of the call repeats the last input */
} batch;

/* How far the job has got. */
typedef struct cursor {
    size_t span, step;
    uint32_t taken; /* from that span */
} cursor;

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t bytes_for(uint32_t bits, size_t count) {
    return (count * bits + 7) / 8;
}

static uint32_t load(const void *tensor, uint32_t bits, size_t index) {
    const uint8_t *at = (const uint8_t *)tensor + index * bits / 8;
    uint32_t whole = 0;
    uint16_t half = 0;
    switch (bits) {
    case 32:
        memcpy(&whole, at, sizeof whole);
        return whole;
    case 16:
        memcpy(&half, at, sizeof half);
        return half;
    default:
        return (uint32_t)*at >> (index * bits % 8) & ((1U << bits) - 1);
    }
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

/* Stores `count` copies of a value. Once a byte holds only copies, it is doubled. */
static void store_run(void *tensor, uint32_t bits, size_t index, size_t count, uint32_t value) {
    const size_t end = index + count;
    const size_t unit = bits < 8 ? 8 / bits : 1;
    const size_t aligned = (index + unit - 1) / unit * unit;
    for (; index < least(aligned + unit, end); index++)
        store(tensor, bits, index, value);
    while (end - index >= unit) {
        const size_t copied = least(index - aligned, (end - index) / unit * unit);
        memcpy((uint8_t *)tensor + index * bits / 8, (uint8_t *)tensor + aligned * bits / 8,
               copied * bits / 8);
        index += copied;
    }
    for (; index < end; index++)
        store(tensor, bits, index, value);
}

/* Takes the next inputs of one span that fit the batch and, if there are steps, share one. */
static void take(const sweep_job *job, cursor *at, batch *work) {
    const span *from = &job->spans[at->span];
    const uint32_t stride = from->stride;
    const uint32_t flip = job->flip;
    uint32_t key = from->first + at->taken * stride;
    size_t count = least(from->count - at->taken, job->batch - work->count);
    if (job->step_count) {
        while (at->step + 1 < job->step_count && job->steps[at->step].last < key)
            at->step++;
        const step *current = &job->steps[at->step];
        count = least(count - 1, (current->last - key) / stride) + 1;
        store_run(work->expected, job->out_bits, work->count, count, current->output);
    }
    uint32_t *inputs = work->inputs + work->count;
    for (size_t i = 0; i < count; i++, key += stride)
        inputs[i] = key ^ flip;
    work->count += count;
    at->taken += (uint32_t)count;
    if (at->taken == from->count) {
        at->span++;
        at->taken = 0;
    }
}

static void fill(const sweep_job *job, cursor *at, batch *work) {
    work->count = 0;
    while (work->count < job->batch && at->span < job->span_count)
        take(job, at, work);
    if (!job->step_count)
        exact_outputs(&job->model, work->inputs, work->count, work->expected);
    const size_t spare = job->batch - work->count;
    store_run(work->inputs, 32, work->count, spare, work->inputs[work->count - 1]);
    store_run(work->expected, job->out_bits, work->count, spare,
              load(work->expected, job->out_bits, work->count - 1));
}

/* Also makes every output wrong, so that a kernel cannot pass by leaving one unwritten. */
static void hand_over(const sweep_job *job, const batch *work, const sweep_kernel *kernel) {
    if (job->in_bits == 32) {
        memcpy(kernel->x, work->inputs, bytes_for(32, job->batch));
    } else {
        for (size_t i = 0; i < job->batch; i++)
            store(kernel->x, job->in_bits, i, work->inputs[i]);
    }
    const uint8_t *expected = (const uint8_t *)work->expected;
    uint8_t *y = kernel->y;
    const size_t bytes = bytes_for(job->out_bits, job->batch);
    for (size_t i = 0; i < bytes; i++)
        y[i] = (uint8_t)~expected[i];
}

/* Not memcmp, which qemu's s390x works through a byte at a time. */
static bool same_bytes(const uint8_t *a, const uint8_t *b, size_t bytes) {
    uint8_t changed = 0;
    for (size_t i = 0; i < bytes; i++)
        changed |= a[i] ^ b[i];
    return changed == 0;
}

static bool is_right(const sweep_job *job, const batch *work, const void *y, size_t index) {
    const uint32_t expected = load(work->expected, job->out_bits, index);
    const uint32_t got = load(y, job->out_bits, index);
    return got == expected ||
           ((got & job->nan_mask) > job->nan_above && (expected & job->nan_mask) > job->nan_above);
}

static void compare(const sweep_job *job, const batch *work, const void *y, tally *total) {
    total->inputs += work->count;
    if (same_bytes((const uint8_t *)work->expected, y, bytes_for(job->out_bits, job->batch)))
        return;
    for (size_t i = 0; i < job->batch; i++) {
        const uint32_t key = work->inputs[i] ^ job->flip;
        const bool counted = total->differing > 0 && total->last_differing == key;
        if (!counted && !is_right(job, work, y, i))
            tally_differing(total, (key_range){key, key});
    }
}

bool sweep_run(const sweep_job *job, const sweep_kernel *kernel, bool stop_early, tally *total) {
    batch work = {0};
    cursor at = {0};
    while (at.span < job->span_count && !(stop_early && total->differing > 0)) {
        fill(job, &at, &work);
        hand_over(job, &work, kernel);
        if (!kernel->run(kernel->context))
            return false;
        compare(job, &work, kernel->y, total);
    }
    return true;
}

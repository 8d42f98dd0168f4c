/* Requests and replies are little-endian 32-bit words. Each layout is written once, as a walk that
 * reads, writes or measures. */
#include "prove/sweep/job.h"

#include <stdlib.h>
#include <string.h>

typedef struct wire {
    const uint8_t *source;
    uint8_t *sink;
    size_t size, used; /* `size` bounds the source; `used` goes past it if that is too short */
} wire;

static uint32_t word(wire *walk, uint32_t value) {
    const size_t at = walk->used;
    walk->used += 4;
    if (walk->sink) {
        for (size_t i = 0; i < 4; i++)
            walk->sink[at + i] = (uint8_t)(value >> 8 * i);
    } else if (walk->source) {
        value = 0;
        for (size_t i = 0; i < 4 && walk->used <= walk->size; i++)
            value |= (uint32_t)walk->source[at + i] << 8 * i;
    }
    return value;
}

static void walk_u32(wire *walk, uint32_t *field) {
    *field = word(walk, *field);
}

static void walk_i32(wire *walk, int32_t *field) {
    *field = (int32_t)word(walk, (uint32_t)*field);
}

static void walk_u64(wire *walk, uint64_t *field) {
    const uint32_t low = word(walk, (uint32_t)*field);
    *field = (uint64_t)word(walk, (uint32_t)(*field >> 32)) << 32 | low;
}

static void walk_header(wire *walk, sweep_job *job) {
    exact_model *model = &job->model;
    uint32_t *const words[] = {&job->in_bits,    &job->out_bits,   &job->batch,
                               &job->flip,       &job->nan_mask,   &job->nan_above,
                               &job->span_count, &job->step_count, &model->adds_in_f32};
    int32_t *const integers[] = {&model->multiplier,     &model->shift,   &model->zero_point,
                                 &model->out_zero_point, &model->out_min, &model->out_max};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        walk_u32(walk, words[i]);
    for (size_t i = 0; i < sizeof integers / sizeof *integers; i++)
        walk_i32(walk, integers[i]);
    model->formula = (exact_formula)word(walk, model->formula);
    model->ties = (exact_ties)word(walk, model->ties);
    walk_u64(walk, &model->factor);
}

static void walk_lists(wire *walk, const sweep_job *job) {
    for (size_t i = 0; i < job->span_count; i++) {
        walk_u32(walk, &job->spans[i].first);
        walk_u32(walk, &job->spans[i].count);
        walk_u32(walk, &job->spans[i].stride);
    }
    for (size_t i = 0; i < job->step_count; i++) {
        walk_u32(walk, &job->steps[i].last);
        walk_u32(walk, &job->steps[i].output);
    }
}

static bool walk_reply(wire *walk, tally *total) {
    walk_u64(walk, &total->inputs);
    walk_u64(walk, &total->differing);
    walk_u64(walk, &total->range_count);
    walk_u32(walk, &total->last_differing);
    walk_u32(walk, &total->listed);
    if (total->listed > SWEEP_REPLY_RANGES)
        return false;
    for (size_t i = 0; i < total->listed; i++) {
        walk_u32(walk, &total->ranges[i].first);
        walk_u32(walk, &total->ranges[i].last);
    }
    return true;
}

size_t job_encode(const sweep_job *job, uint8_t *request) {
    wire walk = {0};
    walk.sink = request;
    sweep_job copy = *job;
    walk_header(&walk, &copy);
    walk_lists(&walk, &copy);
    return walk.used;
}

bool reply_decode(const uint8_t *reply, tally *total) {
    wire walk = {.source = reply, .size = SWEEP_REPLY_BYTES};
    return walk_reply(&walk, total) && (total->listed > 0) == (total->differing > 0);
}

static bool job_decode(const uint8_t *request, size_t bytes, sweep_job *job) {
    wire walk = {.source = request, .size = bytes};
    walk_header(&walk, job);
    const uint64_t list_bytes = (uint64_t)job->span_count * 12 + (uint64_t)job->step_count * 8;
    if (walk.used + list_bytes != bytes || job->batch == 0 || job->batch > SWEEP_MAX_BATCH)
        return false;
    job->spans = calloc(job->span_count + 1, sizeof *job->spans);
    job->steps = calloc(job->step_count + 1, sizeof *job->steps);
    if (!job->spans || !job->steps)
        return false;
    walk_lists(&walk, job);
    return true;
}

bool sweep_serve(const uint8_t *request, size_t bytes, const sweep_kernel *kernel, uint8_t *reply) {
    key_range ranges[SWEEP_REPLY_RANGES];
    tally total = {.ranges = ranges, .capacity = SWEEP_REPLY_RANGES};
    sweep_job job = {0};
    const bool ran = job_decode(request, bytes, &job) && sweep_run(&job, kernel, false, &total);
    free(job.spans);
    free(job.steps);
    memset(reply, 0, SWEEP_REPLY_BYTES);
    return ran && walk_reply(&(wire){.sink = reply}, &total);
}

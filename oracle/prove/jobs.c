#include "prove/jobs.h"

#include "case/case.h"

#include <math.h>
#include <stdlib.h>

/* Stands in for the steps of a wide output: it changes at each power of two of the input, and
 * where the output saturates. */
static uint32_t landmark(const ref_call *call, uint32_t key) {
    const exact_model model = model_of(call);
    const double y = bits_value(call->out, reference_output(call, key));
    const bool saturated =
        call->out == REF_I32 ? y == model.out_min || y == model.out_max : isinf(y);
    const double x = key_value(call->in, key);
    const uint32_t binade = isfinite(x) && x != 0 ? (uint32_t)(ilogb(x) + 200) : 0;
    return binade << 2 | (uint32_t)saturated << (y > model.out_min);
}

static void add_span(sweep_job *job, int64_t first, int64_t last, uint32_t stride) {
    if (first <= last) {
        const uint32_t count = (uint32_t)((last - first) / stride + 1);
        job->spans[job->span_count++] = (span){(uint32_t)first, count, stride};
    }
}

static void add_sample(sweep_job *job, key_range piece, const step_list *edges) {
    job->spans = allocate(3 * edges->count, sizeof *job->spans);
    int64_t first = piece.first;
    for (size_t i = 0; i < edges->count; i++) {
        const int64_t last = edges->steps[i].last;
        if (last - first < 2 * SAMPLE_WINDOW) {
            add_span(job, first, last, 1);
        } else {
            add_span(job, first, first + SAMPLE_WINDOW - 1, 1);
            add_span(job, first + SAMPLE_WINDOW - 1 + SAMPLE_STRIDE, last - SAMPLE_WINDOW,
                     SAMPLE_STRIDE);
            add_span(job, last - SAMPLE_WINDOW + 1, last, 1);
        }
        first = last + 1;
    }
}

/* The NaNs of a type that has several lie above its infinity; e4m3fn has one of each sign. */
static void allow_any_nan(sweep_job *job, ref_type out) {
    const uint32_t magnitude = (uint32_t)(key_count(out) / 2 - 1);
    if (!isnan(bits_value(out, magnitude)))
        return;
    uint64_t storage = 0;
    ref_store(out, &storage, 0, ref_type_of(out)->max);
    const uint32_t largest = (uint32_t)ref_load_bits(out, &storage, 0);
    job->nan_mask = magnitude;
    job->nan_above = isinf(bits_value(out, largest + 1)) ? largest + 1 : largest;
}

sweep_job job_for(const ref_call *call, key_range piece, bool sample, bool any_nan) {
    sweep_job job = {.in_bits = (uint32_t)ref_type_of(call->in)->bits,
                     .out_bits = (uint32_t)ref_type_of(call->out)->bits,
                     .batch = (uint32_t)ref_element_count(call),
                     .flip = piece.first ^ key_bits(call->in, piece.first)};
    if (any_nan)
        allow_any_nan(&job, call->out);
    step_list steps = {0};
    if (needs_model(call))
        job.model = model_of(call);
    else
        steps = find_steps(reference_output, call, piece);
    job.steps = steps.steps;
    job.step_count = (uint32_t)steps.count;

    if (!sample || !is_wide(call->in)) {
        job.spans = allocate(1, sizeof *job.spans);
        add_span(&job, piece.first, piece.last, 1);
    } else if (needs_model(call)) {
        const step_list landmarks = find_steps(landmark, call, piece);
        add_sample(&job, piece, &landmarks);
        free(landmarks.steps);
    } else {
        add_sample(&job, piece, &steps);
    }
    return job;
}

void job_free(sweep_job *job) {
    free(job->spans);
    free(job->steps);
    *job = (sweep_job){0};
}

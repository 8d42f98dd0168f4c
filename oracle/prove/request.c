#include "prove/request.h"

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

static void add_span(sweep_request *request, int64_t first, int64_t last, uint32_t stride) {
    if (first <= last) {
        const uint32_t count = (uint32_t)((last - first) / stride + 1);
        request->spans[request->span_count++] = (span){(uint32_t)first, count, stride};
    }
}

static void add_sample(sweep_request *request, key_range piece, const plateau_list *edges) {
    request->spans = allocate(3 * edges->count, sizeof *request->spans);
    int64_t first = piece.first;
    for (size_t i = 0; i < edges->count; i++) {
        const int64_t last = edges->items[i].last;
        if (last - first < 2 * SAMPLE_WINDOW) {
            add_span(request, first, last, 1);
        } else {
            add_span(request, first, first + SAMPLE_WINDOW - 1, 1);
            add_span(request, first + SAMPLE_WINDOW - 1 + SAMPLE_STRIDE, last - SAMPLE_WINDOW,
                     SAMPLE_STRIDE);
            add_span(request, last - SAMPLE_WINDOW + 1, last, 1);
        }
        first = last + 1;
    }
}

/* The NaNs of a type that has several lie above its infinity; e4m3fn has one of each sign. */
static void allow_any_nan(sweep_request *request, ref_type out) {
    const uint32_t magnitude = (uint32_t)(key_count(out) / 2 - 1);
    if (!isnan(bits_value(out, magnitude)))
        return;
    uint64_t storage = 0;
    ref_store(out, &storage, 0, ref_type_of(out)->max);
    const uint32_t largest = (uint32_t)ref_load_bits(out, &storage, 0);
    request->nan_mask = magnitude;
    request->nan_above = isinf(bits_value(out, largest + 1)) ? largest + 1 : largest;
}

sweep_request request_outline(const ref_call *call, bool any_nan) {
    sweep_request request = {.in_bits = (uint32_t)ref_type_of(call->in)->bits,
                             .out_bits = (uint32_t)ref_type_of(call->out)->bits,
                             .batch = (uint32_t)ref_element_count(call)};
    if (any_nan)
        allow_any_nan(&request, call->out);
    return request;
}

sweep_request request_for(const ref_call *call, key_range piece, bool sample, bool any_nan) {
    sweep_request request = request_outline(call, any_nan);
    request.flip = piece.first ^ key_bits(call->in, piece.first);
    plateau_list plateaus = {0};
    if (needs_model(call))
        request.model = model_of(call);
    else
        plateaus = find_plateaus(reference_output, call, piece);
    request.plateaus = plateaus.items;
    request.plateau_count = (uint32_t)plateaus.count;

    if (!sample || !is_wide(call->in)) {
        request.spans = allocate(1, sizeof *request.spans);
        add_span(&request, piece.first, piece.last, 1);
    } else if (needs_model(call)) {
        const plateau_list landmarks = find_plateaus(landmark, call, piece);
        add_sample(&request, piece, &landmarks);
        free(landmarks.items);
    } else {
        add_sample(&request, piece, &plateaus);
    }
    return request;
}

uint64_t request_inputs(const sweep_request *request) {
    uint64_t count = (uint64_t)request->rotation.calls * request->batch;
    for (size_t i = 0; i < request->span_count; i++)
        count += request->spans[i].count;
    return count;
}

void request_free(sweep_request *request) {
    free(request->spans);
    free(request->plateaus);
    *request = (sweep_request){0};
}

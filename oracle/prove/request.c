/* Makes the request that sweeps one piece of a set's inputs. */
#include "prove/proof.h"

#include <math.h>
#include <stdlib.h>

/* Stands in for the steps of a wide output: it changes at each power of two of the input, and
 * where the output saturates. */
static uint32_t landmark(const parameter_set *set, uint32_t key) {
    const double y = bits_value(set->call.out, reference_output(set, key));
    const bool saturated =
        set->call.out == REF_I32 ? y == set->model.out_min || y == set->model.out_max : isinf(y);
    const double x = key_value(set->call.in, key);
    const uint32_t binade = isfinite(x) && x != 0 ? (uint32_t)(ilogb(x) + 200) : 0;
    return binade << 2 | (uint32_t)saturated << (y > set->model.out_min);
}

static void add_span(sweep_request *request, int64_t first, int64_t last, uint32_t stride) {
    if (first <= last) {
        const uint32_t count = (uint32_t)((last - first) / stride + 1);
        request->spans[request->span_count++] = (span){(uint32_t)first, count, stride};
    }
}

static void add_sample(sweep_request *request, key_range piece, const plateau_list *edges) {
    int64_t first = piece.first;
    for (size_t i = 0; i < edges->count; i++) {
        const int64_t last = edges->items[i].last;
        const int64_t head = last - first < 2 * SAMPLE_WINDOW ? last : first + SAMPLE_WINDOW - 1;
        add_span(request, first, head, 1);
        add_span(request, head + SAMPLE_STRIDE, last - SAMPLE_WINDOW, SAMPLE_STRIDE);
        add_span(request, head < last ? last - SAMPLE_WINDOW + 1 : last + 1, last, 1);
        first = last + 1;
    }
}

sweep_request request_outline(const parameter_set *set, size_t batch, bool any_nan) {
    const ref_type out = set->call.out;
    const uint32_t operands = takes_pairs(set->call.op) ? 2 : 1;
    sweep_request request = {.in_bits = operands * (uint32_t)ref_type_of(set->call.in)->bits,
                             .out_bits = (uint32_t)ref_type_of(out)->bits,
                             .batch = (uint32_t)batch,
                             .model = set->model};
    /* The NaNs of a type that has several lie above its infinity; e4m3fn has one of each sign. */
    const uint32_t magnitude = (uint32_t)(key_count(out) / 2 - 1);
    if (any_nan && isnan(bits_value(out, magnitude))) {
        const uint32_t largest = value_bits(out, ref_type_of(out)->max);
        request.nan_mask = magnitude;
        request.nan_above = isinf(bits_value(out, largest + 1)) ? largest + 1 : largest;
    }
    return request;
}

sweep_request request_for(const parameter_set *set, size_t batch, key_range piece, bool sample,
                          bool third_party) {
    const parameter_set sized = set_for_length(set, batch);
    set = &sized;
    sweep_request request = request_outline(set, batch, third_party);
    request.flip = piece.first ^ input_bits(set, piece.first);
    plateau_list edges = {0};
    if (sample || !needs_model(set))
        edges = find_plateaus(needs_model(set) ? landmark : reference_output, set, piece);
    request.plateaus = edges.items;
    request.plateau_count = needs_model(set) ? 0 : (uint32_t)edges.count;
    for (size_t i = 0; third_party && i < request.plateau_count; i++)
        if (edges.items[i].output == 0)
            request.other_zero = conceded_zero(set, edges.items[i].last);
    request.spans = allocate(3 * edges.count + 1, sizeof *request.spans);
    if (sample && is_wide(set->call.in))
        add_sample(&request, piece, &edges);
    else
        add_span(&request, piece.first, piece.last, 1);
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
}

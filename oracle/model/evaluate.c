/* Gives what ref_evaluate gives, but asks a formula only for what its earlier answers leave open.
 */
#include "model/model.h"

#include <stdlib.h>

static size_t outputs_per_channel(const ref_call *call) {
    return ref_output_count(call) / ref_channel_count(call);
}

static int by_sum(const void *first, const void *second) {
    const double a = ((const output_sum *)first)->sum, b = ((const output_sum *)second)->sum;
    return (a > b) - (a < b);
}

/* All dialects of an op with weights have the same sums, so they are gathered once. */
static const output_sum *sums_of(model_layer *layer, size_t channel) {
    const ref_call *call = &layer->call;
    const size_t channels = ref_channel_count(call), count = outputs_per_channel(call);
    if (!layer->sums) {
        ref_gather *gather = ref_op_of(call->op)->layer->gather;
        layer->sums = allocate(channels * count, sizeof *layer->sums);
        for (size_t i = 0; i < channels; i++) {
            output_sum *sums = layer->sums + i * count;
            ref_terms terms = ref_channel_terms(call, i);
            for (size_t nth = 0; nth < count; nth++) {
                gather(call, nth * channels + i, &terms);
                sums[nth] = (output_sum){terms.sum, nth * channels + i};
            }
            qsort(sums, count, sizeof *sums, by_sum);
        }
    }
    return layer->sums + channel * count;
}

typedef struct channel_run {
    const ref_call *call;
    ref_terms terms;
    const output_sum *sums;
    const ref_tensor *y;
} channel_run;

static double requantize(channel_run *run, size_t nth) {
    run->terms.sum = run->sums[nth].sum;
    return ref_y(run->call, &run->terms, NULL);
}

static void store(const channel_run *run, size_t nth, double y) {
    ref_store(run->y->type, run->y->data, run->sums[nth].output, y);
}

/* Within a channel, every step of every dialect keeps the order of the sums. So all the sums
 * between two that give the same output give it too. This fills those after `low`, up to `high`. */
/* NOLINTNEXTLINE(misc-no-recursion): it bisects */
static void fill(channel_run *run, size_t low, double low_y, size_t high, double high_y) {
    if (low_y == high_y || high - low <= 1) {
        for (size_t nth = low + 1; nth <= high; nth++)
            store(run, nth, high_y);
        return;
    }
    const size_t middle = low + (high - low) / 2;
    const double sum = run->sums[middle].sum;
    const double y = sum == run->sums[low].sum    ? low_y
                     : sum == run->sums[high].sum ? high_y
                                                  : requantize(run, middle);
    fill(run, low, low_y, middle, y);
    fill(run, middle, y, high, high_y);
}

static bool differs_at(const ref_tensor *ours, const ref_tensor *theirs, size_t index) {
    return theirs && !same_value(ref_get(ours, index), ref_get(theirs, index));
}

static void evaluate_channels(model_layer *layer, const ref_tensor *y, const ref_tensor *theirs) {
    const ref_call *call = &layer->call;
    const size_t last = outputs_per_channel(call) - 1;
    for (size_t channel = 0; channel < ref_channel_count(call); channel++) {
        channel_run run = {call, ref_element_terms(call, channel), sums_of(layer, channel), y};
        if (layer->accumulates_only) {
            for (size_t nth = 0; nth <= last; nth++)
                store(&run, nth, run.sums[nth].sum + run.terms.bias);
        } else {
            const double least = requantize(&run, 0);
            store(&run, 0, least);
            fill(&run, 0, least, last, last > 0 ? requantize(&run, last) : least);
        }
        for (size_t nth = 0; nth <= last; nth++)
            if (differs_at(y, theirs, run.sums[nth].output))
                return;
    }
}

/* A dialect that rounds by position has groups of 8 or of 16, so there are three kinds of place. */
static size_t kind_of_place(const ref_terms *terms) {
    return (size_t)(terms->place < terms->length / 8 * 8) +
           (terms->place < terms->length / 16 * 16);
}

/* One or two bytes have few values, so each answer is kept for the next such element. */
static void evaluate_elements(const ref_call *call, const ref_tensor *y, const ref_tensor *theirs) {
    const bool has_few_inputs = ref_type_of(call->in)->bits == 8 && ref_channel_count(call) == 1;
    struct answer {
        bool is_known;
        double y;
    } *answers = allocate(has_few_inputs ? 3 << 16 : 1, sizeof *answers);
    for (size_t i = 0; i < y->count; i++) {
        const ref_terms terms = ref_element_terms(call, i);
        struct answer once = {0}, *answer = &once;
        if (has_few_inputs)
            answer = &answers[kind_of_place(&terms) << 16 | (size_t)((int)terms.w & 0xff) << 8 |
                              (size_t)((int)terms.x & 0xff)];
        if (!answer->is_known)
            *answer = (struct answer){true, ref_y(call, &terms, NULL)};
        ref_store(y->type, y->data, i, answer->y);
        if (differs_at(y, theirs, i))
            break;
    }
    free(answers);
}

ref_result layer_allocate_result(const model_layer *layer) {
    ref_call call = layer->call;
    call.out = layer->accumulates_only ? REF_I32 : call.out;
    return result_allocate(&call);
}

void layer_evaluate(model_layer *layer, const ref_result *result, const ref_tensor *theirs) {
    const ref_call *call = &layer->call;
    if (ref_has_weights(call->op))
        evaluate_channels(layer, &result->y, theirs);
    else if (ref_is_elementwise(call->op) || ref_op_takes(call->op, REF_W))
        evaluate_elements(call, &result->y, theirs);
    else
        ref_evaluate(call, result);
}

/* A domain bounds the accumulator, so a channel's least and greatest sums stand for all of them. */
bool layer_in_domain(model_layer *layer) {
    const ref_call *call = &layer->call;
    if (!ref_has_weights(call->op))
        return ref_call_in_domain(call);
    const ref_interval weights = ref_domain_bounds(call, REF_W);
    for (size_t i = 0; i < call->w.count; i++)
        if (!ref_contains(weights, ref_get(&call->w, i)))
            return false;
    for (size_t channel = 0; channel < ref_channel_count(call); channel++) {
        ref_terms least = ref_channel_terms(call, channel), greatest = least;
        least.sum = sums_of(layer, channel)[0].sum;
        greatest.sum = sums_of(layer, channel)[outputs_per_channel(call) - 1].sum;
        if (!ref_element_in_domain(call, &least) || !ref_element_in_domain(call, &greatest))
            return false;
    }
    return true;
}

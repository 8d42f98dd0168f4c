/* The usual practice, for comparison: uniform random parameters and inputs, and a tolerance of 1.
 * It is given the aimed generator's dialects, types and shapes, and guard pages, which flatters it.
 * Usage: fuzz_uniform OP CASES SEED, with the targets chosen as for a harness. Exits with 1 if it
 * notices a fault. */
#include "case/names.h"
#include "check/trial.h"
#include "engine/call_filter.h"
#include "engine/target_list.h"

#include <math.h>
#include <stdlib.h>

static double uniform(rng *random, double low, double high) {
    return low + (high - low) * rng_unit(random);
}

static double any_value(rng *random, ref_type type) {
    return ref_round_to(type, uniform(random, ref_type_of(type)->min, ref_type_of(type)->max));
}

static int32_t any_zero_point(rng *random, const ref_call *call, ref_type type) {
    const bool symmetric = !ref_type_of(type)->is_integer || type == REF_I32 ||
                           (call->dialect == REF_ONE && type != REF_U8);
    return symmetric ? 0 : (int32_t)any_value(random, type);
}

static void draw_params(rng *random, ref_call *call) {
    call->has_nudged = false;
    if (call->op == REF_RESCALE || call->op == REF_REQUANTIZE)
        call->out_zero_point = any_zero_point(random, call, call->out);
    if (call->op == REF_REQUANTIZE)
        call->out_scale = ref_round_to(REF_F32, uniform(random, 0.5, 1));
    for (ref_params *at = call->params; at < call->params + call->param_count; at++) {
        const ref_type quantized = call->op == REF_QUANTIZE ? call->out : call->in;
        *at = (ref_params){.zero_point = any_zero_point(random, call, quantized)};
        if (call->op == REF_RESCALE) {
            at->multiplier = (int32_t)rng_between(random, 1 << 30, INT32_MAX);
            at->shift = (int32_t)rng_between(random, -31, 0);
        } else {
            at->scale = ref_round_to(ref_scale_type(call), uniform(random, 0.01, 1));
        }
    }
}

/* A float covers the output's range, and a quarter more at each end. */
static double draw_element(rng *random, const ref_call *call, size_t index) {
    if (!op_takes_params(call->op))
        return ref_round_to(REF_F32, uniform(random, -1, 1));
    if (call->op != REF_QUANTIZE)
        return any_value(random, call->in);
    const ref_params *params = &call->params[ref_channel_of(call, index)];
    const ref_type_info *out = ref_type_of(call->out);
    const double margin = (out->max - out->min) / 4;
    const double level = uniform(random, out->min - margin, out->max + margin);
    return ref_round_to(call->in, (level - params->zero_point) * params->scale);
}

static void make_uniform(rng *random, ref_call *call) {
    if (op_takes_params(call->op))
        draw_params(random, call);
    if (call->op == REF_SPLIT_MULTIPLIER)
        call->real = rng_unit(random);
    if (call->op == REF_CHOOSE_PARAMS) {
        call->min = ref_round_to(REF_F32, uniform(random, -10, 0));
        call->max = ref_round_to(REF_F32, uniform(random, 0, 10));
    }
    for (size_t i = 0; op_takes_tensor(call->op) && i < ref_element_count(call); i++)
        ref_store(call->in, call->x, i, draw_element(random, call, i));
}

/* Within 1 for an integer, and within 1 of the bits for a float. */
static bool is_close(ref_type type, const void *a, const void *b, size_t index) {
    if (ref_type_of(type)->is_integer)
        return fabs(ref_load(type, a, index) - ref_load(type, b, index)) <= 1;
    return ref_load_bits(type, a, index) - ref_load_bits(type, b, index) + 1 <= 2;
}

static bool floats_are_close(double a, double b) {
    return fabs(a - b) <= fabs(a) * 0x1p-23;
}

static bool is_tolerated(const ref_call *call, const ref_result *right, const ref_result *got) {
    for (size_t i = 0; right->y && i < ref_element_count(call); i++)
        if (!is_close(call->out, right->y, got->y, i))
            return false;
    for (size_t i = 0; i < right->param_count; i++) {
        const ref_params a = right->params[i];
        const ref_params b = got->params[i];
        if (fabs((double)a.zero_point - b.zero_point) > 1 || a.shift != b.shift ||
            fabs((double)a.multiplier - b.multiplier) > 1 || !floats_are_close(a.scale, b.scale) ||
            !floats_are_close(a.nudged_min, b.nudged_min) ||
            !floats_are_close(a.nudged_max, b.nudged_max))
            return false;
    }
    return true;
}

static bool notices(target *judged, const ref_call *call) {
    trial item = trial_run(judged, call_copy(call), NULL);
    const bool noticed =
        item.outcome != OUTCOME_ANSWERED || !is_tolerated(call, &item.expected, &item.actual);
    trial_free(&item);
    return noticed;
}

int main(int argc, char **argv) {
    static target_list targets;
    message error = {"Usage: fuzz_uniform OP CASES SEED"};
    ref_op op = 0;
    if (argc != 4 || !op_from_name(argv[1], &op, &error) || !target_list_open(&targets, &error)) {
        fprintf(stderr, "%s\n", error.text);
        return 2;
    }
    call_filter calls = {support_everything(), false};
    calls.within.ops = UINT32_C(1) << op;
    calls.within.max_elements = 9000;
    rng random = {strtoull(argv[3], NULL, 10)};
    bool noticed = false;
    for (uint64_t left = strtoull(argv[2], NULL, 10); left > 0 && !noticed; left--) {
        ref_call call;
        if (!call_filter_generate(&random, &calls, &call, &error))
            return 2;
        make_uniform(&random, &call);
        for (size_t i = 0; i < targets.count && !ref_refusal(&call); i++)
            noticed |= targets.entries[i].judged && notices(targets.entries[i].judged, &call);
        call_free(&call);
    }
    target_list_close(&targets);
    return noticed;
}

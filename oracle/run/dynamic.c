#include "run/dynamic.h"

#include <stdlib.h>

enum { BATCH = 4096 };

/* Each pair starts at (0, 0), since every chooser widens its range to hold 0. */
static bool find_ranges(const ref_call *call, npy_reader *x, float *pairs, message *error) {
    while (x->position < x->count) {
        float values[BATCH];
        const size_t begin = x->position;
        const size_t count = x->count - begin < BATCH ? x->count - begin : BATCH;
        if (!npy_read(x, REF_F32, values, count, error))
            return false;
        for (size_t i = 0; i < count; i++) {
            float *pair = &pairs[2 * ref_channel_of(call, begin + i)];
            pair[0] = values[i] < pair[0] ? values[i] : pair[0];
            pair[1] = values[i] > pair[1] ? values[i] : pair[1];
        }
    }
    return true;
}

bool dynamic_choose(const ref_call *call, npy_reader *x, ref_result *chosen, message *error) {
    /* A tensor of each channel's two extremes gets the same parameters as the whole one. */
    ref_call extremes = {.op = call->op,
                         .dialect = call->dialect,
                         .in = call->in,
                         .out = call->out,
                         .rank = 2,
                         .shape = {ref_channel_count(call), 2},
                         .layout = REF_PER_AXIS};
    call_allocate(&extremes);
    *chosen = result_allocate(&extremes);
    bool valid = find_ranges(call, x, extremes.x, error) && npy_rewind(x, error);
    const char *refusal = valid ? ref_evaluate(&extremes, chosen) : NULL;
    if (refusal)
        valid = message_fail(error, "%s: %s", x->name, refusal);
    free(chosen->y);
    chosen->y = NULL;
    call_free(&extremes);
    return valid;
}

ref_call dynamic_as_quantize(const ref_call *call, const ref_result *chosen) {
    ref_call quantize = *call;
    quantize.op = REF_QUANTIZE;
    quantize.has_nudged = call->dialect == REF_ONE;
    quantize.param_count = chosen->param_count;
    quantize.params = allocate(chosen->param_count, sizeof(ref_params));
    for (size_t i = 0; i < chosen->param_count; i++) {
        quantize.params[i] = chosen->params[i];
        quantize.params[i].scale = ref_round_to(REF_F32, chosen->params[i].scale);
    }
    return quantize;
}

#include "run/dynamic.h"

#include "run/pieces.h"

#include <math.h>
#include <stdlib.h>

bool run_on_target(target *runner, const ref_call *call, ref_result *result, message *error) {
    *result = result_allocate(call);
    const char *refusal = call->op == REF_DYNAMIC_QUANTIZE ? ref_refusal(call) : NULL;
    if (refusal)
        return message_fail(error, "%s", refusal);
    return target_run(runner, call, NULL, result, error) == OUTCOME_ANSWERED ||
           message_fail(error, "%s gave no result for %s: %s", runner->name, ref_op_name(call->op),
                        error->text);
}

/* Each pair starts at (0, 0), since every chooser widens its range to hold 0. */
static bool find_ranges(target *runner, const ref_call *call, npy_reader *x, float *pairs,
                        message *error) {
    ref_call search = *call;
    search.op = REF_MIN_MAX;
    search.dialect = 0;
    search.out = 0;
    search.has_clamp = false;
    search.out_min = search.out_max = 0;
    search.x = allocate(PIECE_ELEMENTS, sizeof(float));
    bool going = true;
    while (going && x->position < x->count) {
        float *pair = &pairs[2 * ref_channel_of(call, x->position)];
        ref_call piece = piece_at(&search, x->position, PIECE_ELEMENTS);
        piece.param_count = 0;
        ref_result found = {0};
        going = npy_read(x, REF_F32, piece.x, ref_element_count(&piece), error) &&
                run_on_target(runner, &piece, &found, error);
        for (size_t i = 0; going && i < found.param_count; i++, pair += 2) {
            pair[0] = fminf(pair[0], (float)found.params[i].nudged_min);
            pair[1] = fmaxf(pair[1], (float)found.params[i].nudged_max);
        }
        result_free(&found);
    }
    free(search.x);
    return going;
}

/* A tensor of each channel's two extremes gets the same parameters as the whole one. */
static bool choose_in_pieces(target *runner, const ref_call *call, npy_reader *x,
                             ref_result *chosen, message *error) {
    ref_call extremes = {.op = call->op,
                         .dialect = call->dialect,
                         .in = call->in,
                         .out = call->out,
                         .rank = 2,
                         .shape = {ref_channel_count(call), 2},
                         .layout = REF_PER_AXIS};
    call_allocate(&extremes);
    const bool valid = find_ranges(runner, call, x, extremes.x, error) &&
                       run_on_target(runner, &extremes, chosen, error);
    free(chosen->y);
    chosen->y = NULL;
    call_free(&extremes);
    return valid;
}

static bool run_whole(target *runner, ref_call call, npy_reader *x, ref_result *result,
                      message *error) {
    call_allocate(&call);
    const bool valid = npy_read(x, call.in, call.x, x->count, error) &&
                       run_on_target(runner, &call, result, error);
    call_free(&call);
    return valid;
}

bool dynamic_choose(target *runner, const ref_call *call, npy_reader *x, ref_result *chosen,
                    message *error) {
    /* Only exactq's own kernels are known to give the same result in pieces. */
    const bool whole = runner->third_party || x->count <= PIECE_ELEMENTS;
    return (whole ? run_whole(runner, *call, x, chosen, error)
                  : choose_in_pieces(runner, call, x, chosen, error)) &&
           npy_rewind(x, error);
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

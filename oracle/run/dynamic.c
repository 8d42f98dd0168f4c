/* dynamic_quantize of a tensor that may not fit in memory: first choose, then quantize. */
#include "run/run.h"

#include <stdlib.h>

outcome run_on_target(tensor_run *run, const ref_call *call, ref_result *result) {
    *result = result_allocate(call);
    const outcome ending = target_run(run->runner, call, NULL, result, &run->error);
    if (ending != OUTCOME_ANSWERED)
        message_set(&run->error, "%s gave no result for %s: %s", run->runner->name,
                    ref_op_name(call->op), run->error.text);
    return ending;
}

static void widen(float pair[2], double min, double max) {
    pair[0] = min < pair[0] ? (float)min : pair[0];
    pair[1] = max > pair[1] ? (float)max : pair[1];
}

/* Each pair starts at (0, 0), since every dialect widens its range to hold 0. */
static bool find_ranges(tensor_run *run, float (*pairs)[2]) {
    const ref_call *call = &run->asked;
    const ref_call search = {REF_MIN_MAX,        ref_op_of(REF_MIN_MAX)->variants,
                             .in = REF_F32,      .shape = call->shape,
                             .axis = call->axis, .layout = call->layout};
    bool going = true;
    while (going && run->x.position < run->x.count) {
        const size_t first = ref_channel_of(call, run->x.position);
        ref_call piece = piece_at(&search, run->x.position, PIECE_ELEMENTS);
        call_allocate(&piece);
        ref_result found = {0};
        going = npy_read(&run->x, REF_F32, piece.x.data, piece.x.count, &run->error) &&
                (run->reference_chose || run_on_target(run, &piece, &found) == OUTCOME_ANSWERED);
        for (size_t i = 0; i < found.min.count; i++)
            widen(pairs[first + i], ref_get(&found.min, i), ref_get(&found.max, i));
        /* Comparisons are exact, so they need not go through the slow reference. */
        for (size_t i = 0; run->reference_chose && i < piece.x.count; i++)
            widen(pairs[first + ref_channel_of(&piece, i)], ref_get(&piece.x, i),
                  ref_get(&piece.x, i));
        result_free(&found);
        call_free(&piece);
    }
    return going;
}

/* A tensor of each channel's two extremes gets the same parameters as the whole one. Only exactq's
 * own kernels are known to agree with that, so another's dynamic_quantize gets the whole tensor. */
static outcome choose(tensor_run *run) {
    const bool is_whole =
        !run->reference_chose && (run->runner->third_party || run->x.count <= PIECE_ELEMENTS);
    ref_call call = call_copy(&run->asked);
    if (!is_whole) {
        call.shape = (ref_shape){2, {ref_channel_count(&run->asked), 2}};
        call.layout = REF_PER_AXIS;
        call.axis = 0;
    }
    call_allocate(&call);
    const bool is_read = is_whole
                             ? npy_read(&run->x, call.in, call.x.data, call.x.count, &run->error)
                             : find_ranges(run, call.x.data);
    const bool valid =
        is_read && npy_rewind(&run->x, &run->error) && call_check(&call, 0, &run->error);
    outcome ending = valid ? OUTCOME_ANSWERED : OUTCOME_FAILED;
    result_free(&run->chosen);
    if (valid && run->reference_chose)
        run->chosen = result_of(&call);
    else if (valid)
        ending = run_on_target(run, &call, &run->chosen);
    if (!is_whole) {
        free(run->chosen.y.data);
        run->chosen.y = (ref_tensor){0};
    }
    call_free(&call);
    return ending;
}

bool dynamic_choose(tensor_run *run) {
    const bool is_declared = ref_set_has(run->runner->supports.ops, run->asked.op);
    outcome ending = is_declared ? choose(run) : OUTCOME_SKIPPED;
    /* A target that lacks the op can still quantize, with the reference's parameters. */
    run->reference_chose = ending == OUTCOME_SKIPPED;
    if (run->reference_chose)
        ending = choose(run);
    if (ending != OUTCOME_ANSWERED)
        return false;
    ref_call *quantize = &run->window;
    *quantize = call_copy(&run->asked);
    quantize->op = REF_QUANTIZE;
    quantize->variant = ref_variant_named(REF_QUANTIZE, run->asked.variant->dialect);
    for (ref_field slot = 0; slot < REF_X; slot++) {
        const ref_tensor *chosen = &run->chosen.slots[slot];
        if (chosen->data && !ref_is_given(quantize, slot))
            call_add(quantize, slot);
        for (size_t i = 0; i < chosen->count; i++)
            ref_put(&quantize->slots[slot], i, ref_get(chosen, i));
    }
    run->call = *quantize;
    run->window_end = ref_channel_count(quantize);
    return call_check(quantize, 0, &run->error) ||
           message_fail(&run->error, "%s chose parameters that cannot be used: %s",
                        run->runner->name, run->error.text);
}

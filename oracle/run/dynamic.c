/* dynamic_quantize of a tensor that may not fit in memory: first choose, then quantize. */
#include "run/run.h"

#include <stdlib.h>
#include <string.h>

outcome run_on_target(tensor_run *run, const ref_call *call, ref_result *result) {
    *result = result_allocate(call);
    const outcome ending = target_run(run->runner, call, NULL, result, &run->error);
    if (ending != OUTCOME_ANSWERED)
        message_set(&run->error, "%s gave no result for %s: %s", run->runner->name,
                    ref_op_name(call->op), run->error.text);
    return ending;
}

static void widen(const ref_result *extremes, size_t channel, double min, double max) {
    float *least = (float *)extremes->min.data + channel;
    float *greatest = (float *)extremes->max.data + channel;
    *least = min < *least ? (float)min : *least;
    *greatest = max > *greatest ? (float)max : *greatest;
}

/* Comparisons are exact, so they need not go through the slow reference. */
static void widen_to_hold(const ref_result *extremes, size_t first, const ref_call *piece) {
    for (size_t i = 0; i < piece->x.count; i++)
        widen(extremes, first + ref_channel_of(piece, i), ref_get(&piece->x, i),
              ref_get(&piece->x, i));
}

static bool find_extremes(tensor_run *run) {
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
            widen(&run->extremes, first + i, ref_get(&found.min, i), ref_get(&found.max, i));
        if (run->reference_chose)
            widen_to_hold(&run->extremes, first, &piece);
        result_free(&found);
        call_free(&piece);
    }
    return going;
}

/* A dynamic_quantize with a row for each channel: its two extremes, and then `room` zeros. Whatever
 * of the channel's elements are put there, it gets the same parameters as the whole tensor. */
static ref_call rows_of_extremes(const ref_call *asked, const ref_tensor *min,
                                 const ref_tensor *max, size_t room) {
    ref_call rows = call_copy(asked);
    rows.shape = (ref_shape){2, {min->count, 2 + room}};
    rows.layout = ref_is_given(asked, REF_LAYOUT) ? REF_OI : REF_PER_AXIS;
    rows.axis = 0;
    call_allocate(&rows);
    for (size_t i = 0; i < min->count; i++) {
        ref_store(rows.in, rows.x.data, i * (2 + room), ref_get(min, i));
        ref_store(rows.in, rows.x.data, i * (2 + room) + 1, ref_get(max, i));
    }
    return rows;
}

static bool read_whole(tensor_run *run, ref_call *call) {
    *call = call_copy(&run->asked);
    call_allocate(call);
    if (!npy_read(&run->x, call->in, call->x.data, call->x.count, &run->error))
        return false;
    widen_to_hold(&run->extremes, 0, call);
    return true;
}

/* Only exactq's own kernels are known to choose by the extremes alone, so another's
 * dynamic_quantize gets the whole tensor. */
static outcome choose(tensor_run *run) {
    const bool is_whole =
        !run->reference_chose && (run->runner->third_party || run->x.count <= PIECE_ELEMENTS);
    ref_call call = {0};
    const bool is_read = is_whole ? read_whole(run, &call) : find_extremes(run);
    if (!is_whole)
        call = rows_of_extremes(&run->asked, &run->extremes.min, &run->extremes.max, 0);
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

/* A chooser may take the clamp for the range to fill, and then quantize without it. */
static void set_clamp(ref_call *quantize, ref_call choice) {
    choice.op = REF_CHOOSE_PARAMS;
    const ref_terms asked = ref_channel_terms(&choice, 0);
    const ref_terms kept = ref_parameters(&choice, &asked, NULL);
    if (kept.out_min != asked.out_min || kept.out_max != asked.out_max)
        call_remove(quantize, REF_OUT_MIN);
}

static bool describe_quantize(tensor_run *run, const ref_variant *plain) {
    ref_call *quantize = &run->window;
    *quantize = call_copy(&run->asked);
    quantize->op = REF_QUANTIZE;
    quantize->variant = plain ? plain : run->asked.variant;
    quantize->symmetric = !plain && ref_is_symmetric(&run->asked);
    set_clamp(quantize, run->asked);
    for (ref_field slot = 0; slot < REF_X; slot++) {
        const ref_tensor *chosen = &run->chosen.slots[slot];
        if (chosen->data && !ref_is_given(quantize, slot))
            call_add(quantize, slot);
        for (size_t i = 0; i < chosen->count; i++)
            ref_put(&quantize->slots[slot], i, ref_get(chosen, i));
    }
    if (!plain) {
        quantize->min = run->extremes.min;
        quantize->max = run->extremes.max;
    }
    run->call = *quantize;
    run->window_end = ref_channel_count(quantize);
    return !plain || call_check(quantize, 0, &run->error) ||
           message_fail(&run->error, "%s chose parameters that cannot be used: %s",
                        run->runner->name, run->error.text);
}

bool dynamic_choose(tensor_run *run) {
    /* The extremes start at 0, since every dialect widens its range to hold that. */
    const size_t channels = ref_channel_count(&run->asked);
    run->extremes.min = (ref_tensor){REF_F32, channels, allocate(channels, sizeof(float))};
    run->extremes.max = (ref_tensor){REF_F32, channels, allocate(channels, sizeof(float))};
    const ref_variant *plain = ref_quantizer_of(&run->asked);
    const bool is_declared = ref_set_has(run->runner->supports.ops, run->asked.op);
    outcome ending = is_declared ? choose(run) : OUTCOME_SKIPPED;
    /* A target that lacks the op can still quantize, with the reference's parameters. */
    run->reference_chose = ending == OUTCOME_SKIPPED;
    if (run->reference_chose && !plain)
        return message_fail(
            &run->error,
            "%s skips this dynamic_quantize, and no dialect of quantize gives the same output",
            run->runner->name);
    if (run->reference_chose)
        ending = choose(run);
    return ending == OUTCOME_ANSWERED && describe_quantize(run, plain);
}

static void copy_elements(const ref_tensor *to, size_t at, const ref_tensor *from, size_t first,
                          size_t count) {
    if (ref_type_of(to->type)->bits >= 8)
        memcpy((char *)to->data + ref_bytes(to->type, at),
               (const char *)from->data + ref_bytes(to->type, first), ref_bytes(to->type, count));
    else
        for (size_t i = 0; i < count; i++)
            ref_store_bits(to->type, to->data, at + i,
                           ref_load_bits(to->type, from->data, first + i));
}

/* Copies between a tensor of the piece's shape and one with a row for each of its channels. */
static void regroup(const ref_call *piece, const ref_tensor *shaped, const ref_tensor *rows,
                    bool is_to_rows) {
    const size_t channels = ref_channel_count(piece), row_length = rows->count / channels;
    size_t *taken = allocate(channels, sizeof *taken);
    for (size_t i = 0, count = 0; i < shaped->count; i += count) {
        bool is_successive = false;
        count = piece_stretch(piece, i, &is_successive);
        count = is_successive ? 1 : count;
        const size_t channel = ref_channel_of(piece, i);
        const size_t place = channel * row_length + 2 + taken[channel];
        taken[channel] += count;
        if (is_to_rows)
            copy_elements(rows, place, shaped, i, count);
        else
            copy_elements(shaped, i, rows, place, count);
    }
    free(taken);
}

outcome run_piece_on_target(tensor_run *run, const ref_call *piece, ref_result *result) {
    if (!ref_is_given(piece, REF_MIN))
        return run_on_target(run, piece, result);
    ref_call rows =
        rows_of_extremes(&run->asked, &piece->min, &piece->max, piece->x.count / piece->min.count);
    regroup(piece, &piece->x, &rows.x, true);
    ref_result of_rows;
    const outcome ending = run_on_target(run, &rows, &of_rows);
    *result = result_allocate(piece);
    regroup(piece, &result->y, &of_rows.y, false);
    result_free(&of_rows);
    call_free(&rows);
    return ending;
}

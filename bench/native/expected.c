#include "contender.h"
#include "reference.h"

#include <stdlib.h>

/* The reference lists dialects and types in the library's order, but from 0. */
_Static_assert(REF_XNNPACK_CVT + 1 == EXACTQ_XNNPACK_CVT, "the dialects have drifted apart");
_Static_assert(REF_F4E2M1 + 1 == EXACTQ_F4E2M1, "the types have drifted apart");
_Static_assert(REF_REQUANTIZE + 1 == EXACTQ_REQUANTIZE, "the ops have drifted apart");

static const char *evaluate_min_max(ref_call *call, float range[2]) {
    ref_params found = {0};
    ref_result result = {.param_count = 1, .params = &found};
    call->op = REF_MIN_MAX;
    const char *refusal = ref_evaluate(call, &result);
    range[0] = (float)found.nudged_min;
    range[1] = (float)found.nudged_max;
    return refusal;
}

static const char *evaluate_tensor(ref_call *call, const job *work, void *y) {
    call->op = (ref_op)(work->op - 1);
    call->dialect = (ref_dialect)(work->dialect - 1);
    call->out = (ref_type)(work->out - 1);
    call->out_scale = work->out_scale;
    call->out_zero_point = work->out_zero_point;
    call->param_count = work->param_count;
    call->params = calloc(work->param_count, sizeof *call->params);
    if (call->params == NULL) {
        return "out of memory";
    }
    for (size_t i = 0; i < work->param_count; i++) {
        call->params[i].scale = job_scales(work)[i];
        call->params[i].zero_point = job_zero_points(work)[i];
    }
    ref_result result = {.y = y};
    const char *refusal = ref_evaluate(call, &result);
    free(call->params);
    return refusal;
}

const char *reference_result(const job *work, void *x, void *y) {
    ref_call call = {
        .in = (ref_type)(work->in - 1),
        .rank = work->rank,
        .layout = work->layout == EXACTQ_PER_AXIS ? REF_PER_AXIS : REF_PER_TENSOR,
        .axis = work->axis,
        .block = work->block,
        .x = x,
    };
    for (size_t i = 0; i < work->rank; i++) {
        call.shape[i] = work->shape[i];
    }
    return work->op == JOB_MIN_MAX ? evaluate_min_max(&call, y) : evaluate_tensor(&call, work, y);
}

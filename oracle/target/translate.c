#include "target/translate.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Both sides list these in one order. The library counts from 1, to keep 0 for "not set". */
static_assert(EXACTQ_REQUANTIZE == REF_REQUANTIZE + 1, "ops");
/* NOLINTBEGIN(readability-redundant-casting): gcc warns of comparing two enumerations. */
static_assert(EXACTQ_XNNPACK_CVT == (int)REF_DIALECT_COUNT, "dialects");
static_assert(EXACTQ_F4E2M1 == (int)REF_TYPE_COUNT, "types");
static_assert(EXACTQ_OI == (int)REF_OI && EXACTQ_MAX_RANK == REF_MAX_RANK, "layouts");
/* NOLINTEND(readability-redundant-casting) */

static const int32_t *gather_integers(const ref_call *call, size_t field) {
    int32_t *values = allocate(call->param_count, sizeof *values);
    for (size_t i = 0; i < call->param_count; i++)
        memcpy(&values[i], (const char *)&call->params[i] + field, sizeof *values);
    return values;
}

static const float *gather_floats(const ref_call *call, size_t field) {
    float *values = allocate(call->param_count, sizeof *values);
    for (size_t i = 0; i < call->param_count; i++) {
        double value = 0;
        memcpy(&value, (const char *)&call->params[i] + field, sizeof value);
        values[i] = (float)value;
    }
    return values;
}

static const double *gather_wide_scales(const ref_call *call) {
    double *values = allocate(call->param_count, sizeof *values);
    for (size_t i = 0; i < call->param_count; i++)
        values[i] = call->params[i].scale;
    return values;
}

static void gather_params(const ref_call *call, exactq_desc *desc) {
    desc->op = (exactq_op)(call->op + 1);
    desc->param_count = desc->zero_point_count = call->param_count;
    desc->zero_point = gather_integers(call, offsetof(ref_params, zero_point));
    if (call->op == REF_RESCALE) {
        desc->multiplier = gather_integers(call, offsetof(ref_params, multiplier));
        desc->shift = gather_integers(call, offsetof(ref_params, shift));
    } else if (call->in == REF_F64) {
        desc->scale_f64 = gather_wide_scales(call);
    } else {
        desc->scale = gather_floats(call, offsetof(ref_params, scale));
    }
    if (call->has_nudged) {
        desc->nudged_min = gather_floats(call, offsetof(ref_params, nudged_min));
        desc->nudged_max = gather_floats(call, offsetof(ref_params, nudged_max));
    }
}

static job_kind kind_of(ref_op op) {
    switch (op) {
    case REF_SPLIT_MULTIPLIER:
        return JOB_SPLIT_MULTIPLIER;
    case REF_CHOOSE_PARAMS:
        return JOB_CHOOSE_PARAMS;
    case REF_DYNAMIC_QUANTIZE:
        return JOB_DYNAMIC_QUANTIZE;
    case REF_MIN_MAX:
        return JOB_MIN_MAX;
    default:
        return JOB_TENSOR;
    }
}

exactq_desc desc_from_call(const ref_call *call, exactq_isa isa) {
    exactq_desc desc = {
        .size = sizeof desc,
        .dialect = (exactq_dialect)(call->dialect + 1),
        .in = (exactq_type)(call->in + 1),
        .out = (exactq_type)(call->out + 1),
        .rank = call->rank,
        .shape = memcpy(allocate(1, sizeof call->shape), call->shape, sizeof call->shape),
        .layout = (exactq_layout)call->layout,
        .axis = call->layout == REF_PER_AXIS ? call->axis : 0,
        .block = call->block,
        .out_scale = (float)call->out_scale,
        .out_zero_point = call->out_zero_point,
        .out_min = call->has_clamp ? call->out_min : 0,
        .out_max = call->has_clamp ? call->out_max : 0,
        .clamp = call->has_clamp,
        .no_saturate = call->no_saturate,
        .isa = isa,
    };
    job_kind kind = kind_of(call->op);
    if (kind == JOB_TENSOR)
        gather_params(call, &desc);
    if (kind == JOB_DYNAMIC_QUANTIZE || kind == JOB_MIN_MAX)
        desc.param_count = ref_channel_count(call);
    return desc;
}

void desc_free(exactq_desc *desc) {
    const void *arrays[] = {desc->shape, desc->scale,      desc->scale_f64,  desc->multiplier,
                            desc->shift, desc->nudged_min, desc->nudged_max, desc->zero_point};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free((void *)arrays[i]);
    *desc = (exactq_desc){0};
}

static void narrow_to(exactq_limits limits, int32_t *min, int32_t *max) {
    if (!limits.limited)
        return;
    *min = (int32_t)fmin(fmax(ceil(limits.min), *min), INT32_MAX);
    *max = (int32_t)fmax(fmin(floor(limits.max), *max), INT32_MIN);
}

support support_from_adapter(const exactq_adapter *adapter) {
    support set = support_everything();
    set.ops &= adapter->ops >> 1;
    set.in_types &= adapter->in_types >> 1;
    set.out_types &= adapter->out_types >> 1;
    if (adapter->dialects)
        set.dialects &= adapter->dialects >> 1;
    set.per_channel = adapter->takes & EXACTQ_TAKES_PER_CHANNEL;
    set.blocks = adapter->takes & EXACTQ_TAKES_BLOCKS;
    set.per_tensor = (adapter->takes & EXACTQ_TAKES_PER_TENSOR) || !(set.per_channel || set.blocks);
    set.clamps = adapter->takes & EXACTQ_TAKES_CLAMP;
    if (adapter->max_elements)
        set.max_elements = adapter->max_elements;
    if (adapter->scale.limited) {
        set.min_scale = adapter->scale.min;
        set.max_scale = adapter->scale.max;
    }
    narrow_to(adapter->zero_point, &set.min_zero_point, &set.max_zero_point);
    narrow_to(adapter->out_zero_point, &set.min_out_zero_point, &set.max_out_zero_point);
    narrow_to(adapter->multiplier, &set.min_multiplier, &set.max_multiplier);
    narrow_to(adapter->shift, &set.min_shift, &set.max_shift);
    return set;
}

static job job_from_call(const ref_call *call, exactq_isa isa) {
    job task = {.kind = kind_of(call->op),
                .desc = desc_from_call(call, isa),
                .x = call->x,
                .real = call->real,
                .min = (float)call->min,
                .max = (float)call->max};
    memcpy(task.shape, call->shape, sizeof task.shape);
    return task;
}

/* Runs the job, and frees it. */
static outcome execute(target *base, job *task, answer *reply, message *why) {
    job_target *self = (job_target *)base;
    self->execute(self, task, reply);
    desc_free(&task->desc);
    static_assert(sizeof base->kernel == sizeof reply->kernel, "kernel names");
    memcpy(base->kernel, reply->kernel, sizeof base->kernel);
    if (reply->outcome != OUTCOME_ANSWERED)
        message_set(why, "%s", reply->why);
    return reply->outcome;
}

static outcome run_call(target *base, const ref_call *call, const modifiers *how,
                        ref_result *result, message *why) {
    job task = job_from_call(call, ((job_target *)base)->isa);
    task.how = *how;
    size_t count = job_result_count(&task);
    answer reply = {.y = result->y, .params = allocate(count, sizeof *reply.params)};
    outcome ending = execute(base, &task, &reply, why);
    if (call->op == REF_SPLIT_MULTIPLIER)
        result->params[0] = (ref_params){.multiplier = reply.multiplier, .shift = reply.shift};
    for (size_t i = 0; i < count; i++)
        result->params[i] = (ref_params){.scale = reply.params[i].scale,
                                         .zero_point = reply.params[i].zero_point,
                                         .nudged_min = reply.params[i].nudged_min,
                                         .nudged_max = reply.params[i].nudged_max};
    free(reply.params);
    return ending;
}

static outcome run_sweep(target *base, const ref_call *call, const modifiers *how,
                         const sweep_request *request, tally *swept, message *why) {
    if (target_skips(base, call, why))
        return OUTCOME_SKIPPED;
    job task = job_from_call(call, ((job_target *)base)->isa);
    task.kind = JOB_SWEEP;
    task.how = *how;
    task.sweep = *request;
    answer reply = {.swept = *swept};
    const outcome ending = execute(base, &task, &reply, why);
    *swept = reply.swept;
    return ending;
}

void job_target_init(job_target *self, const char *name, exactq_isa isa) {
    self->base = (target){
        .name = name, .supports = support_everything(), .run = run_call, .sweep = run_sweep};
    self->isa = isa;
}

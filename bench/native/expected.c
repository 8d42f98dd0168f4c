#include "contender.h"
#include "reference.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

_Static_assert(REF_F4E2M1 - EXACTQ_F4E2M1 == 0, "the types have drifted apart");

static ref_op op_of(const job *work) {
    static const ref_op ops[] = {[EXACTQ_QUANTIZE] = REF_QUANTIZE,
                                 [EXACTQ_DEQUANTIZE] = REF_DEQUANTIZE,
                                 [EXACTQ_RESCALE] = REF_RESCALE,
                                 [EXACTQ_REQUANTIZE] = REF_REQUANTIZE,
                                 [EXACTQ_ADD] = REF_ADD,
                                 [EXACTQ_SUB] = REF_SUB,
                                 [EXACTQ_MUL] = REF_MUL};
    if (work->op == JOB_DYNAMIC) {
        return REF_DYNAMIC_QUANTIZE;
    }
    return work->op == JOB_LOOKUP ? REF_LOGISTIC : ops[work->op];
}

/* The library calls tflite-single TFLITE_SINGLE. */
static const ref_variant *variant_of(ref_op op, exactq_dialect dialect) {
    char name[32];
    snprintf(name, sizeof name, "%s", exactq_dialect_name(dialect));
    for (char *letter = name; *letter; letter++) {
        *letter = (char)(*letter == '_' ? '-' : tolower((unsigned char)*letter));
    }
    return ref_variant_named(op, name);
}

static const char *evaluate(const ref_call *call, const ref_result *result) {
    const char *refusal = call->variant ? ref_check(call).reason : "the op lacks this dialect";
    if (refusal == NULL) {
        ref_evaluate(call, result);
    }
    return refusal;
}

static const char *evaluate_min_max(ref_call *call, float range[2]) {
    call->op = REF_MIN_MAX;
    call->variant = ref_op_of(REF_MIN_MAX)->variants;
    return evaluate(call,
                    &(ref_result){.min = {REF_F32, 1, range}, .max = {REF_F32, 1, range + 1}});
}

static ref_tensor allocate_slot(const ref_call *call, ref_field slot, size_t count) {
    const ref_tensor tensor = {ref_slot_type(call, slot), count, calloc(count, sizeof(double))};
    if (tensor.data == NULL) {
        give_up("out of memory");
    }
    return tensor;
}

/* Only the quantized values are kept, which show any wrong parameter. */
static const char *evaluate_dynamic(ref_call *call, const job *work, void *y) {
    call->symmetric = work->is_symmetric;
    ref_result result = {0};
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++) {
        if (slot != REF_Y && ref_gives(call, slot)) {
            result.slots[slot] = allocate_slot(call, slot, work->param_count);
        }
    }
    ref_result with_y = result;
    with_y.y = (ref_tensor){call->out, call->x.count, y};
    const char *refusal = evaluate(call, &with_y);
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++) {
        free(result.slots[slot].data);
    }
    return refusal;
}

/* The reference holds scales in the type that the library rounds them to. */
static void set_factors(ref_call *call, const job *work) {
    if (work->op == EXACTQ_RESCALE) {
        call->multiplier = (ref_tensor){REF_I32, 1, (void *)&work->multiplier};
        call->shift = (ref_tensor){REF_I32, 1, (void *)&work->shift};
        return;
    }
    call->scale = allocate_slot(call, REF_SCALE, work->param_count);
    for (size_t i = 0; i < work->param_count; i++) {
        ref_put(&call->scale, i, ref_round_to(call->scale.type, job_scales(work)[i]));
    }
}

/* The call borrows the job's other parameters, and only reads them. */
static const char *evaluate_tensor(ref_call *call, const job *work, void *y) {
    call->op = op_of(work);
    call->variant = variant_of(call->op, (exactq_dialect)work->dialect);
    call->out = (ref_type)work->out;
    if (work->op == JOB_DYNAMIC) {
        return evaluate_dynamic(call, work, y);
    }
    set_factors(call, work);
    call->zero_point = (ref_tensor){REF_I32, work->param_count, (void *)job_zero_points(work)};
    if (work->bias_count) {
        call->bias = (ref_tensor){REF_I32, work->bias_count, (void *)job_biases(work)};
    }
    if (ref_op_takes(call->op, REF_OUT_SCALE)) {
        call->out_scale = (ref_tensor){REF_F32, 1, (void *)&work->out_scale};
    }
    if (ref_op_takes(call->op, REF_OUT_ZERO_POINT)) {
        call->out_zero_point = (ref_tensor){REF_I32, 1, (void *)&work->out_zero_point};
    }
    const void *w = job_w(work, call->x.data);
    if (w != NULL) {
        call->w_type = call->in;
        call->w_shape = call->shape;
        call->w = (ref_tensor){call->in, work->elements, (void *)w};
        call->w_scale = (ref_tensor){REF_F32, 1, (void *)&work->w_scale};
        call->w_zero_point = (ref_tensor){REF_I32, 1, (void *)&work->w_zero_point};
    }
    const char *refusal = evaluate(call, &(ref_result){.y = {call->out, call->x.count, y}});
    free(call->scale.data);
    return refusal;
}

void reference_table(const job *work, unsigned char table[256]) {
    unsigned char bytes[256];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (unsigned char)i;
    }
    const ref_type in = (ref_type)work->in;
    ref_call call = {.in = in, .shape = {1, {sizeof bytes}}, .x = {in, sizeof bytes, bytes}};
    const char *refusal = evaluate_tensor(&call, work, table);
    if (refusal != NULL) {
        give_up(refusal);
    }
}

const char *reference_result(const job *work, void *x, void *y) {
    ref_call call = {
        .in = (ref_type)work->in,
        .shape.rank = work->rank,
        .layout = work->layout == EXACTQ_PER_AXIS ? REF_PER_AXIS : REF_PER_TENSOR,
        .axis = work->axis,
        .block = work->block,
        .x = {(ref_type)work->in, work->elements, x},
    };
    for (size_t i = 0; i < work->rank; i++) {
        call.shape.dims[i] = work->shape[i];
    }
    return work->op == JOB_MIN_MAX ? evaluate_min_max(&call, y) : evaluate_tensor(&call, work, y);
}

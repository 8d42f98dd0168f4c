#include "target/translate.h"

#include "case/names.h"
#include "target/translate_blocks.h"
#include "worker/members.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(readability-redundant-casting): gcc warns of comparing two enumerations. */
static_assert(EXACTQ_E8M0 == (int)REF_E8M0, "both sides number the types alike");
static_assert(EXACTQ_OI == (int)REF_OI && EXACTQ_MAX_RANK == REF_MAX_RANK, "and the layouts");
/* NOLINTEND(readability-redundant-casting) */

/* The entry point that serves an op, and the op's number for kernels and adapters. */
typedef struct entry_point {
    job_kind kind;
    int op;
} entry_point;

static entry_point entry_point_of(ref_op op) {
#define TENSOR_OP(NAME)                                                                            \
    case REF_##NAME:                                                                               \
        return (entry_point){JOB_TENSOR, EXACTQ_##NAME};
#define OWN_JOB(NAME)                                                                              \
    case REF_##NAME:                                                                               \
        return (entry_point){JOB_##NAME, 0};
#define ADAPTED_JOB(NAME)                                                                          \
    case REF_##NAME:                                                                               \
        return (entry_point){JOB_##NAME, EXACTQ_##NAME};
    switch (op) {
        TENSOR_OP(QUANTIZE)
        TENSOR_OP(DEQUANTIZE)
        TENSOR_OP(RESCALE)
        TENSOR_OP(REQUANTIZE)
        TENSOR_OP(FULLY_CONNECTED)
        TENSOR_OP(CONV2D)
        TENSOR_OP(DEPTHWISE_CONV2D)
        TENSOR_OP(ADD)
        TENSOR_OP(SUB)
        TENSOR_OP(MUL)
        TENSOR_OP(AVERAGE_POOL2D)
        TENSOR_OP(MAX_POOL2D)
        TENSOR_OP(MEAN)
        TENSOR_OP(SOFTMAX)
        TENSOR_OP(LOGISTIC)
        TENSOR_OP(TANH)
        OWN_JOB(SPLIT_MULTIPLIER)
        OWN_JOB(CHOOSE_PARAMS)
        OWN_JOB(MIN_MAX)
        ADAPTED_JOB(DYNAMIC_QUANTIZE)
        ADAPTED_JOB(BLOCK_QUANTIZE)
        ADAPTED_JOB(BLOCK_DEQUANTIZE)
    case REF_OP_COUNT:
        break;
    }
    return (entry_point){0};
}

/* 0 for an op that only adapters have. */
static exactq_op library_op(ref_op op) {
    const int number = entry_point_of(op).op;
    return (exactq_op)(number < EXACTQ_FULLY_CONNECTED ? number : 0);
}

bool is_lookup(ref_op op) {
    return ref_is_elementwise(op) && !library_op(op);
}

/* The library calls tflite-single TFLITE_SINGLE. */
static bool is_same_name(const char *ours, const char *theirs) {
    while (*ours && (*ours == '-' ? '_' : toupper((unsigned char)*ours)) == *theirs) {
        ours++;
        theirs++;
    }
    return *ours == *theirs;
}

exactq_dialect library_dialect(const ref_variant *variant) {
    for (exactq_dialect at = 1; variant->dialect && exactq_dialect_name(at); at++)
        if (is_same_name(variant->dialect, exactq_dialect_name(at)))
            return at;
    return 0;
}

/* The library checks the op and the dialect first, so a call that has nothing else will tell. */
bool library_has(ref_op op, const ref_variant *variant) {
    const exactq_desc desc = {
        .size = sizeof desc, .op = library_op(op), .dialect = library_dialect(variant)};
    const job_kind kind = entry_point_of(op).kind;
    if (is_lookup(op) || kind == JOB_MIN_MAX)
        return true;
    if (ref_has_blocks(op))
        return desc.dialect != 0;
    const exactq_status status =
        kind == JOB_TENSOR ? exactq_plan_size(&desc, &(size_t){0})
        : kind == JOB_SPLIT_MULTIPLIER
            ? exactq_split_multiplier(desc.dialect, 1, &(int32_t){0}, &(int32_t){0})
            : exactq_choose(&desc, 0, 1, &(exactq_params){0});
    return status != EXACTQ_ERROR_OP && status != EXACTQ_ERROR_DIALECT;
}

support library_support(void) {
    support set = support_everything();
    set.ops = 0;
    set.broadcasts &= ~REF_BIT(BROADCAST_OTHER);
    for (ref_op op = 0; op < REF_OP_COUNT; op++) {
        for (size_t i = 0; i < ref_op_of(op)->variant_count; i++) {
            const ref_variant *variant = &ref_op_of(op)->variants[i];
            if (!library_has(op, variant))
                continue;
            set.ops |= REF_BIT(op);
            if (!set.dialect_count || !support_has_variant(&set, variant))
                set.dialects[set.dialect_count++] = variant->dialect;
        }
    }
    return set;
}

static void store(storage stored, void *values, size_t index, double value) {
    switch (stored) {
    case AS_BOOL:
        ((bool *)values)[index] = value != 0;
        break;
    case AS_INT32:
        ((int32_t *)values)[index] = (int32_t)value;
        break;
    case AS_INT64:
        ((int64_t *)values)[index] = (int64_t)value;
        break;
    case AS_SIZE:
        ((size_t *)values)[index] = (size_t)value;
        break;
    case AS_FLOAT:
        ((float *)values)[index] = (float)value;
        break;
    case AS_DOUBLE:
        ((double *)values)[index] = value;
        break;
    }
}

/* The field that a member carries in this call, or REF_FIELD_COUNT. A slot of 64-bit values has a
 * member of its own, named after the slot and the type. */
static ref_field field_of(const call_member *member, const ref_call *call) {
    static _Thread_local ref_field named[MAX_CALL_MEMBERS];
    static _Thread_local bool are_known;
    for (size_t i = 0; !are_known && i < call_member_count; i++) {
        const call_member *at = &call_members[i];
        named[i] = at->stored == AS_DOUBLE  ? REF_SCALE
                   : at->stored == AS_INT64 ? REF_BIAS
                                            : field_named(at->name);
    }
    are_known = true;
    const ref_field field = named[member - call_members];
    const bool is_other_width =
        ref_is_slot(field) && !member->room &&
        (ref_type_of(call->slots[field].type)->bits == 64) != (storage_width(member->stored) == 8);
    return is_other_width ? REF_FIELD_COUNT : field;
}

static void bind(const call_member *member, const ref_call *call, exactq_call *bound) {
    const ref_field field = field_of(member, call);
    if (field == REF_FIELD_COUNT)
        return;
    void *values = member_in(bound, member->offset);
    if (!ref_is_given(call, field)) {
        /* In a descriptor, 0 stands for each default. */
        const bool follows_desc = member->offset > offsetof(exactq_call, op);
        for (size_t i = 0; follows_desc && i < member->room; i++)
            store(member->stored, values, i, ref_default(call, field));
        return;
    }
    const size_t length = ref_length(call, field);
    if (!member->room)
        *array_in(bound, member) = values = allocate(length, storage_width(member->stored));
    if (member->count_offset)
        store(AS_SIZE, member_in(bound, member->count_offset), 0, (double)length);
    if (member->stored == AS_INT64) /* a double would round it */
        memcpy(values, call->slots[field].data, length * sizeof(int64_t));
    else
        for (size_t i = 0; i < length; i++)
            store(member->stored, values, i, ref_value(call, field, i));
}

exactq_call bind_call(const ref_call *call, exactq_isa isa) {
    exactq_call bound = {.x = call->x.data,
                         .w = call->w.data,
                         .op = entry_point_of(call->op).op,
                         .desc = {.size = sizeof bound.desc,
                                  .op = library_op(call->op),
                                  .dialect = library_dialect(call->variant),
                                  .layout = (exactq_layout)call->layout,
                                  .clamp = ref_is_given(call, REF_OUT_MIN),
                                  .no_saturate = call->no_saturate,
                                  .isa = isa}};
    /* A block's scale is no parameter: block_job_begin packs it. */
    for (size_t i = 0; i < call_member_count; i++)
        if (!ref_has_blocks(call->op) || field_of(&call_members[i], call) != REF_SCALE)
            bind(&call_members[i], call, &bound);
    if (entry_point_of(call->op).kind != JOB_TENSOR)
        bound.desc.param_count = ref_channel_count(call);
    return bound;
}

void bound_call_free(exactq_call *bound) {
    for (size_t i = 0; i < call_member_count; i++)
        if (!call_members[i].room)
            free((void *)*array_in(bound, &call_members[i]));
    *bound = (exactq_call){0};
}

static void declare_dialects(uint64_t declared, support *set) {
    for (exactq_dialect at = 1; declared && exactq_dialect_name(at); at++) {
        const ref_variant *variant = NULL;
        message ignored;
        for (ref_op op = 0; declared & EXACTQ_BIT(at) && !variant && op < REF_OP_COUNT; op++)
            if (dialect_from_name("", op, exactq_dialect_name(at), &variant, &ignored))
                set->dialects[set->dialect_count++] = variant->dialect;
    }
}

static void declare_limits(const exactq_adapter *adapter, support *set) {
    if (adapter->max_elements)
        set->max_elements = adapter->max_elements;
    set->min_length = adapter->min_length;
    set->length_multiple = adapter->length_multiple;
    const exactq_limits limits[REF_SLOT_COUNT] = {[REF_SCALE] = adapter->scale,
                                                  [REF_W_SCALE] = adapter->scale,
                                                  [REF_OUT_SCALE] = adapter->scale,
                                                  [REF_ZERO_POINT] = adapter->zero_point,
                                                  [REF_W_ZERO_POINT] = adapter->w_zero_point,
                                                  [REF_OUT_ZERO_POINT] = adapter->out_zero_point,
                                                  [REF_MULTIPLIER] = adapter->multiplier,
                                                  [REF_SHIFT] = adapter->shift,
                                                  [REF_X] = adapter->x,
                                                  [REF_W] = adapter->w};
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++)
        if (limits[slot].limited)
            support_bound(set, slot, (ref_interval){limits[slot].min, limits[slot].max});
    if (!adapter->clamp.limited)
        return;
    const ref_interval clamp = {adapter->clamp.min, adapter->clamp.max};
    set->fields[REF_OUT_MIN] = (constraint){false, clamp, 1, &adapter->clamp.min};
    set->fields[REF_OUT_MAX] = (constraint){false, clamp, 1, &adapter->clamp.max};
}

support support_from_adapter(const exactq_adapter *adapter) {
    support set = support_everything();
    for (ref_op op = 0; op < REF_OP_COUNT; op++)
        if (!entry_point_of(op).op || !(adapter->ops & EXACTQ_BIT(entry_point_of(op).op)))
            set.ops &= ~REF_BIT(op);
    set.in_types &= adapter->in_types;
    set.out_types &= adapter->out_types;
    set.w_types &= adapter->w_types;
    set.formats &= adapter->formats;
    declare_dialects(adapter->dialects, &set);
    const uint32_t takes = adapter->takes;
    set.per_channel = takes & EXACTQ_TAKES_PER_CHANNEL;
    set.per_tensor = (takes & EXACTQ_TAKES_PER_TENSOR) ||
                     !(takes & (EXACTQ_TAKES_PER_CHANNEL | EXACTQ_TAKES_BLOCKS));
    static const uint32_t needs[REF_FIELD_COUNT] = {
        [REF_BLOCK] = EXACTQ_TAKES_BLOCKS,          [REF_OUT_MIN] = EXACTQ_TAKES_CLAMP,
        [REF_W_SCALE] = EXACTQ_TAKES_W_SCALE,       [REF_BIAS] = EXACTQ_TAKES_BIAS,
        [REF_SCALE_TYPE] = EXACTQ_TAKES_SCALE_TYPE, [REF_PRECISION] = EXACTQ_TAKES_PRECISION,
        [REF_STRIDE] = EXACTQ_TAKES_STRIDE,         [REF_DILATION] = EXACTQ_TAKES_DILATION,
        [REF_PADDING] = EXACTQ_TAKES_PADDING,       [REF_BETA] = EXACTQ_TAKES_BETA,
        [REF_SYMMETRIC] = EXACTQ_TAKES_SYMMETRIC};
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++)
        if (needs[field] & ~takes)
            support_exclude(&set, field);
    if (!(takes & EXACTQ_TAKES_I64_BIAS))
        support_bound(&set, REF_BIAS_TYPE, (ref_interval){REF_I32, REF_I32});
    if (!(takes & EXACTQ_TAKES_ANY_BROADCAST))
        set.broadcasts = REF_BIT(BROADCAST_NONE) |
                         (takes & EXACTQ_TAKES_VALUE_BROADCAST ? REF_BIT(BROADCAST_VALUE) : 0) |
                         (takes & EXACTQ_TAKES_ROW_BROADCAST ? REF_BIT(BROADCAST_ROW) : 0);
    /* An adapter gets a named layout as its axis, which would change what a chooser does. */
    if (ref_set_has(set.ops, REF_DYNAMIC_QUANTIZE))
        support_exclude(&set, REF_LAYOUT);
    declare_limits(adapter, &set);
    return set;
}

/* MPFR is slow, so this fills only the entries that `x` reads, if the job has its own `x`. */
static const uint8_t *table_of(const ref_call *call, bool is_whole) {
    uint8_t *table = allocate(LOOKUP_TABLE_BYTES, 1);
    bool is_read[LOOKUP_TABLE_BYTES] = {0};
    for (size_t i = 0; !is_whole && i < call->x.count; i++)
        is_read[((const uint8_t *)call->x.data)[i]] = true;
    ref_terms terms = ref_channel_terms(call, 0);
    for (size_t i = 0; i < LOOKUP_TABLE_BYTES; i++) {
        terms.x = ref_load(call->in, &(uint8_t){(uint8_t)i}, 0);
        if (is_whole || is_read[i])
            ref_store(call->out, table, i, ref_y(call, &terms, NULL));
    }
    return table;
}

static job job_from_call(const target *base, const ref_call *call, const modifiers *how,
                         job_kind kind) {
    job task = {.kind = kind,
                .how = *how,
                .in_bits = (uint32_t)ref_type_of(call->in)->bits,
                .w_bits = (uint32_t)ref_type_of(call->w_type)->bits,
                .out_bits = (uint32_t)ref_type_of(call->out)->bits,
                .call = bind_call(call, ((const job_target *)base)->isa),
                .real = ref_value_or_default(call, REF_REAL),
                .min = ref_value_or_default(call, REF_MIN),
                .max = ref_value_or_default(call, REF_MAX)};
    const ref_shape y_shape = ref_output_shape(call);
    memcpy(task.shape, call->shape.dims, sizeof task.shape);
    memcpy(task.w_shape, call->w_shape.dims, sizeof task.w_shape);
    memcpy(task.call.y_shape, y_shape.dims, sizeof task.call.y_shape);
    task.call.y_rank = y_shape.rank;
    task.call.y_count = call->in ? ref_shape_size(&y_shape) : 0;
    /* Nobody expects a layer that slides over its input to run in place. */
    task.how.in_place &= task.call.y_count == ref_element_count(call) &&
                         !ref_has_weights(call->op) && !ref_op_takes(call->op, REF_WINDOW);
    if (base->third_party)
        (void)snprintf(task.dialect, sizeof task.dialect, "%s", dialect_name(call->variant));
    else if (is_lookup(call->op))
        task.table = table_of(call, kind == JOB_SWEEP);
    return task;
}

/* Runs the job, and frees it. */
static outcome execute(target *base, job *task, answer *reply, message *why) {
    job_target *self = (job_target *)base;
    self->execute(self, task, reply);
    bound_call_free(&task->call);
    free((void *)task->table);
    static_assert(sizeof base->kernel == sizeof reply->kernel, "kernel names");
    memcpy(base->kernel, reply->kernel, sizeof base->kernel);
    if (reply->outcome != OUTCOME_ANSWERED)
        message_set(why, "%s", reply->why);
    return reply->outcome;
}

/* Rounding a parameter to its slot's type could hide a fault, so that is one. */
static bool put_exactly(ref_result *result, ref_field slot, size_t channel, double value,
                        message *why) {
    const ref_tensor *values = &result->slots[slot];
    ref_put(values, channel, value);
    return same_value(ref_get(values, channel), value) ||
           message_fail(why, "%s[%zu] is %.17g, which is not a value of %s",
                        ref_field_of(slot)->name, channel, value, ref_type_of(values->type)->name);
}

static bool take_derived(const derived *given, size_t channel, ref_result *result, message *why) {
#define AS_TERM(name) .name = given->name,
    const ref_terms terms = {DERIVED(AS_TERM)};
    for (ref_field slot = 0; slot < REF_X; slot++)
        if (result->slots[slot].data && !put_exactly(result, slot, channel, terms.slots[slot], why))
            return false;
    return true;
}

static outcome run_block_call(target *base, const ref_call *call, const modifiers *how,
                              ref_result *result, message *why) {
    job task = job_from_call(base, call, how, entry_point_of(call->op).kind);
    uint8_t *y = block_job_begin(call, &task);
    if (base->third_party && job_result_count(&task))
        task.usual_tensor_scale = (float)ref_tensor_scale(call);
    job sent = task;
    derived chosen = {.scale = task.call.blocks.tensor_scale};
    outcome ending = execute(base, &sent, &(answer){.y = y, .params = &chosen}, why);
    if (ending == OUTCOME_ANSWERED) {
        block_job_result(call, &task, y, result);
        if (result->tensor_scale.data &&
            !put_exactly(result, REF_TENSOR_SCALE, 0, chosen.scale, why))
            ending = OUTCOME_FAILED;
    }
    block_job_free(&task, y);
    return ending;
}

static outcome run_call(target *base, const ref_call *call, const modifiers *how,
                        ref_result *result, message *why) {
    if (ref_has_blocks(call->op))
        return run_block_call(base, call, how, result, why);
    job task = job_from_call(base, call, how, entry_point_of(call->op).kind);
    size_t count = job_result_count(&task);
    answer reply = {.y = result->y.data, .params = allocate(count, sizeof *reply.params)};
    outcome ending = execute(base, &task, &reply, why);
    for (size_t i = 0; ending == OUTCOME_ANSWERED && i < count; i++)
        if (!take_derived(&reply.params[i], i, result, why))
            ending = OUTCOME_FAILED;
    free(reply.params);
    return ending;
}

static outcome run_sweep(target *base, const ref_call *call, const modifiers *how,
                         const sweep_request *request, tally *swept, message *why) {
    if (!target_has_kernels(base, call->op, call->variant, why))
        return OUTCOME_BROKEN;
    if (target_skips(base, call, why))
        return OUTCOME_SKIPPED;
    job task = job_from_call(base, call, how, JOB_SWEEP);
    task.sweep = *request;
    answer reply = {.swept = *swept};
    const outcome ending = execute(base, &task, &reply, why);
    *swept = reply.swept;
    return ending;
}

void job_target_init(job_target *self, const char *name, exactq_isa isa) {
    self->base =
        (target){.name = name, .supports = library_support(), .run = run_call, .sweep = run_sweep};
    self->isa = isa;
}

#include "target/translate.h"

#include "case/names.h"
#include "worker/members.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(readability-redundant-casting): gcc warns of comparing two enumerations. */
static_assert(EXACTQ_E8M0 == (int)REF_E8M0, "both sides number the types alike");
static_assert(EXACTQ_OI == (int)REF_OI && EXACTQ_MAX_RANK == REF_MAX_RANK, "and the layouts");
/* NOLINTEND(readability-redundant-casting) */

/* The entry point that serves an op. */
typedef struct entry_point {
    job_kind kind;
    exactq_op op;
} entry_point;

static entry_point entry_point_of(ref_op op) {
    switch (op) {
    case REF_QUANTIZE:
        return (entry_point){JOB_TENSOR, EXACTQ_QUANTIZE};
    case REF_DEQUANTIZE:
        return (entry_point){JOB_TENSOR, EXACTQ_DEQUANTIZE};
    case REF_RESCALE:
        return (entry_point){JOB_TENSOR, EXACTQ_RESCALE};
    case REF_REQUANTIZE:
        return (entry_point){JOB_TENSOR, EXACTQ_REQUANTIZE};
    case REF_SPLIT_MULTIPLIER:
        return (entry_point){JOB_SPLIT_MULTIPLIER, 0};
    case REF_CHOOSE_PARAMS:
        return (entry_point){JOB_CHOOSE_PARAMS, 0};
    case REF_DYNAMIC_QUANTIZE:
        return (entry_point){JOB_DYNAMIC_QUANTIZE, 0};
    case REF_MIN_MAX:
        return (entry_point){JOB_MIN_MAX, 0};
    default:
        return (entry_point){0};
    }
}

ref_set library_ops(void) {
#define OP_BIT(NAME, name) | REF_BIT(REF_##NAME)
    return (REF_BIT(REF_OP_COUNT) - 1) & ~(0 REF_OPS_WITHOUT_KERNELS(OP_BIT));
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

bool library_has(ref_op op, const ref_variant *variant) {
    return ref_set_has(library_ops(), op) && (!variant->dialect || library_dialect(variant));
}

static void store(storage stored, void *values, size_t index, double value) {
    switch (stored) {
    case AS_BOOL:
        ((bool *)values)[index] = value != 0;
        break;
    case AS_INT32:
        ((int32_t *)values)[index] = (int32_t)value;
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

/* The field that a member carries in this call, or REF_FIELD_COUNT. */
static ref_field field_of(const desc_member *member, const ref_call *call) {
    static _Thread_local ref_field named[MAX_DESC_MEMBERS];
    static _Thread_local bool are_known;
    for (size_t i = 0; !are_known && i < desc_member_count; i++)
        named[i] = field_named(desc_members[i].name);
    are_known = true;
    const bool has_wide_scales = call->scale.type == REF_F64;
    if (member->offset == offsetof(exactq_desc, scale_f64))
        return has_wide_scales ? REF_SCALE : REF_FIELD_COUNT;
    const ref_field field = named[member - desc_members];
    return field == REF_SCALE && has_wide_scales ? REF_FIELD_COUNT : field;
}

static void bind(const desc_member *member, const ref_call *call, exactq_desc *desc) {
    const ref_field field = field_of(member, call);
    if (field == REF_FIELD_COUNT || !ref_is_given(call, field))
        return;
    const size_t length = ref_length(call, field);
    void *values = member_in(desc, member->offset);
    if (member->count_offset) {
        *array_in(desc, member) = values = allocate(length, storage_width(member->stored));
        store(AS_SIZE, member_in(desc, member->count_offset), 0, (double)length);
    }
    for (size_t i = 0; i < length; i++)
        store(member->stored, values, i, ref_value(call, field, i));
}

exactq_desc desc_from_call(const ref_call *call, exactq_isa isa) {
    exactq_desc desc = {.size = sizeof desc,
                        .op = entry_point_of(call->op).op,
                        .dialect = library_dialect(call->variant),
                        .layout = (exactq_layout)call->layout,
                        .clamp = ref_is_given(call, REF_OUT_MIN),
                        .no_saturate = call->no_saturate,
                        .isa = isa};
    for (size_t i = 0; i < desc_member_count; i++)
        bind(&desc_members[i], call, &desc);
    if (!ref_is_elementwise(call->op))
        desc.param_count = ref_channel_count(call);
    return desc;
}

void desc_free(exactq_desc *desc) {
    for (size_t i = 0; i < desc_member_count; i++)
        if (desc_members[i].count_offset)
            free((void *)*array_in(desc, &desc_members[i]));
    *desc = (exactq_desc){0};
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

support library_support(void) {
    support set = support_everything();
    set.ops = library_ops();
    declare_dialects(UINT64_MAX, &set);
    return set;
}

support support_from_adapter(const exactq_adapter *adapter) {
    support set = support_everything();
    for (ref_op op = 0; op < REF_OP_COUNT; op++)
        if (!entry_point_of(op).op || !(adapter->ops & EXACTQ_BIT(entry_point_of(op).op)))
            set.ops &= ~REF_BIT(op);
    set.in_types &= adapter->in_types;
    set.out_types &= adapter->out_types;
    declare_dialects(adapter->dialects, &set);
    const uint32_t takes = adapter->takes;
    set.per_channel = takes & EXACTQ_TAKES_PER_CHANNEL;
    set.per_tensor = (takes & EXACTQ_TAKES_PER_TENSOR) ||
                     !(takes & (EXACTQ_TAKES_PER_CHANNEL | EXACTQ_TAKES_BLOCKS));
    static const uint32_t needs[REF_FIELD_COUNT] = {
        [REF_BLOCK] = EXACTQ_TAKES_BLOCKS,          [REF_OUT_MIN] = EXACTQ_TAKES_CLAMP,
        [REF_W_SCALE] = EXACTQ_TAKES_W_SCALE,       [REF_BIAS] = EXACTQ_TAKES_BIAS,
        [REF_SCALE_TYPE] = EXACTQ_TAKES_SCALE_TYPE, [REF_PRECISION] = EXACTQ_TAKES_PRECISION};
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++)
        if (needs[field] & ~takes)
            support_exclude(&set, field);
    if (adapter->max_elements)
        set.max_elements = adapter->max_elements;
    const exactq_limits limits[REF_SLOT_COUNT] = {[REF_SCALE] = adapter->scale,
                                                  [REF_W_SCALE] = adapter->scale,
                                                  [REF_OUT_SCALE] = adapter->scale,
                                                  [REF_ZERO_POINT] = adapter->zero_point,
                                                  [REF_OUT_ZERO_POINT] = adapter->out_zero_point,
                                                  [REF_MULTIPLIER] = adapter->multiplier,
                                                  [REF_SHIFT] = adapter->shift};
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++)
        if (limits[slot].limited)
            support_bound(&set, slot, (ref_interval){limits[slot].min, limits[slot].max});
    return set;
}

static job job_from_call(const ref_call *call, exactq_isa isa) {
    job task = {.kind = entry_point_of(call->op).kind,
                .in_bits = (uint32_t)ref_type_of(call->in)->bits,
                .out_bits = (uint32_t)ref_type_of(call->out)->bits,
                .desc = desc_from_call(call, isa),
                .x = call->x.data,
                .real = ref_value_or_default(call, REF_REAL),
                .min = ref_value_or_default(call, REF_MIN),
                .max = ref_value_or_default(call, REF_MAX)};
    memcpy(task.shape, call->shape.dims, sizeof task.shape);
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

/* Rounding a parameter to its slot's type could hide a fault, so that is one. */
static bool take_derived(const derived *given, size_t channel, ref_result *result, message *why) {
#define AS_TERM(name) .name = given->name,
    const ref_terms terms = {DERIVED(AS_TERM)};
    for (ref_field slot = 0; slot < REF_X; slot++) {
        const ref_tensor *values = &result->slots[slot];
        if (!values->data)
            continue;
        ref_put(values, channel, terms.slots[slot]);
        if (!same_value(ref_get(values, channel), terms.slots[slot]))
            return message_fail(why, "%s[%zu] is %.17g, which is not a value of %s",
                                ref_field_of(slot)->name, channel, terms.slots[slot],
                                ref_type_of(values->type)->name);
    }
    return true;
}

static outcome run_call(target *base, const ref_call *call, const modifiers *how,
                        ref_result *result, message *why) {
    job task = job_from_call(call, ((job_target *)base)->isa);
    task.how = *how;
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
    self->base =
        (target){.name = name, .supports = library_support(), .run = run_call, .sweep = run_sweep};
    self->isa = isa;
}

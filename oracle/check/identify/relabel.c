#include "check/identify/relabel.h"

#include <stdlib.h>

typedef struct relabelled {
    target base;
    target *inner;
    dialect_set labels;
} relabelled;

static bool is_chooser(ref_op op) {
    return op == REF_CHOOSE_PARAMS || op == REF_DYNAMIC_QUANTIZE;
}

/* Under a label whose scale is an f32, a chosen double would be rounded as it is read. */
static ref_dialect pick_label(ref_op op, dialect_set labels) {
    if (is_chooser(op) && set_has(labels, REF_TFLITE))
        return REF_TFLITE;
    return (ref_dialect)__builtin_ctz(labels);
}

/* No other label asks for ONE's nudged limits, so the kernel is not judged on them. */
static void supply_nudged_limits(const ref_call *call, ref_result *result) {
    ref_result own = result_allocate(call);
    ref_evaluate(call, &own);
    for (size_t i = 0; i < own.param_count; i++) {
        result->params[i].nudged_min = own.params[i].nudged_min;
        result->params[i].nudged_max = own.params[i].nudged_max;
    }
    result_free(&own);
}

static outcome run_relabelled(target *base, const ref_call *call, const modifiers *how,
                              ref_result *result, message *why) {
    const relabelled *self = (relabelled *)base;
    const dialect_set labels = dialects_taking(call, self->labels);
    if (!labels) {
        message_set(why, "the target's dialect does not take the case");
        return OUTCOME_SKIPPED;
    }
    const ref_call sent = in_dialect(call, pick_label(call->op, labels));
    const outcome ending = target_run(self->inner, &sent, how, result, why);
    if (ending == OUTCOME_ANSWERED && is_chooser(call->op))
        supply_nudged_limits(call, result);
    return ending == OUTCOME_REFUSED ? OUTCOME_SKIPPED : ending;
}

static void close_relabelled(target *base) {
    target_close(((relabelled *)base)->inner);
    free(base);
}

target *target_relabel(target *inner, dialect_set labels) {
    relabelled *self = allocate(1, sizeof *self);
    *self = (relabelled){*inner, inner, labels & inner->supports.dialects};
    self->base.third_party = true;
    self->base.supports.dialects = support_everything().dialects;
    self->base.run = run_relabelled;
    self->base.restart = NULL;
    self->base.close = close_relabelled;
    return &self->base;
}

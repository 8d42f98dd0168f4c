#include "check/identify/identify.h"

#include <stdlib.h>

typedef struct relabelled {
    target base;
    target *inner;
    const ref_variant *label;
} relabelled;

/* The first label that fits. For a chooser it is the last whose scale is a double, if there is one,
 * since a kernel's double would be rounded if it were read as an f32. */
static const ref_variant *pick_label(const relabelled *self, const ref_call *call) {
    const ref_op_info *op = ref_op_of(call->op);
    const ref_variant *picked = NULL;
    for (size_t i = 0; i < op->variant_count; i++) {
        const ref_call view = call_in_dialect(call, &op->variants[i]);
        const bool is_better =
            !picked || (ref_gives(&view, REF_SCALE) && ref_slot_type(&view, REF_SCALE) == REF_F64);
        if (is_better && (!self->label || self->label == view.variant) &&
            support_has_variant(&self->inner->supports, view.variant) && ref_accepts(&view))
            picked = view.variant;
    }
    return picked;
}

static outcome run_relabelled(target *base, const ref_call *call, const modifiers *how,
                              ref_result *result, message *why) {
    const relabelled *self = (relabelled *)base;
    const ref_variant *label = pick_label(self, call);
    if (!label) {
        message_set(why, "the target's dialect does not take the case");
        return OUTCOME_SKIPPED;
    }
    const ref_call sent = call_in_dialect(call, label);
    result_free(result);
    *result = result_allocate(&sent);
    const outcome ending = target_run(self->inner, &sent, how, result, why);
    return ending == OUTCOME_REFUSED ? OUTCOME_SKIPPED : ending;
}

static void close_relabelled(target *base) {
    target_close(((relabelled *)base)->inner);
    free(base);
}

target *target_relabel(target *inner, const ref_variant *label) {
    relabelled *self = allocate(1, sizeof *self);
    *self = (relabelled){*inner, inner, label};
    self->base.third_party = true;
    self->base.supports.dialect_count = 0;
    self->base.run = run_relabelled;
    self->base.restart = NULL;
    self->base.close = close_relabelled;
    return &self->base;
}

#include "check/identify/identify.h"

#include <stdlib.h>

typedef struct relabelled {
    target base;
    target *inner;
    const ref_variant *label;
} relabelled;

/* 0 if the label does not fit. One whose usual types these are is better. For a chooser, so is one
 * whose scale is a double, since a kernel's double would be rounded if it were read as an f32. */
static int merit_of(const relabelled *self, const ref_call *call, const ref_variant *label) {
    const ref_call view = call_in_dialect(call, label);
    if (!support_has_variant(&self->inner->supports, label) || !ref_accepts(&view))
        return 0;
    if (ref_has_blocks(call->op) && ref_has_bytes(label) != ref_has_bytes(call->variant))
        return 0;
    return 1 + !ref_has_extra_types(&view) +
           2 * (ref_gives(&view, REF_SCALE) && ref_slot_type(&view, REF_SCALE) == REF_F64);
}

/* The last of the best if its scale is a double, and else the first. */
static const ref_variant *pick_label(const relabelled *self, const ref_call *call) {
    if (self->label)
        return merit_of(self, call, self->label) ? self->label : NULL;
    const ref_op_info *op = ref_op_of(call->op);
    const ref_variant *picked = NULL;
    int best = 0;
    for (size_t i = 0; i < op->variant_count; i++) {
        const int merit = merit_of(self, call, &op->variants[i]);
        if (merit > best || merit > 2) {
            picked = &op->variants[i];
            best = merit;
        }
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
    /* No dialect does that, and the answer that was kept could happen to follow one. */
    if (ending == OUTCOME_ANSWERED && *why->text) {
        message_set(why, "the answer depends on the vector length");
        return OUTCOME_FAILED;
    }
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

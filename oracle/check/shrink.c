#include "check/shrink.h"

#include "check/blocks/blocks.h"
#include "check/layers/layers.h"

#include <string.h>

enum { FRESH_SMALL_CASES = 200, MOST_ROUNDS = 3, LARGE_LAYER = 256 };
/* A faulty command may well exit on some of the smaller cases, and is then started again. */
enum { MOST_BREAKAGES = 30 };

static bool try_with(shrinker *self, ref_call candidate, const modifiers *how) {
    self->stopped |= seconds_now() > self->deadline;
    if (self->stopped || !options_allow(self->options, &candidate)) {
        call_free(&candidate);
        return false;
    }
    trial next = trial_run(self->judged, candidate, how);
    self->stopped = next.outcome == OUTCOME_BROKEN && ++self->breakages == MOST_BREAKAGES;
    if (!trial_is_finding(&next) || next.outcome != self->best->outcome) {
        trial_free(&next);
        return false;
    }
    trial_free(self->best);
    *self->best = next;
    return true;
}

bool shrinker_try(shrinker *self, ref_call candidate) {
    return try_with(self, candidate, &self->best->how);
}

/* Copies the wrong element everywhere, so that a fault that needs a position survives any cut. */
static void spread_the_focus(shrinker *self) {
    const ref_call *call = &self->best->call;
    ref_call candidate = call_copy(call);
    for (size_t i = 0; i < call->x.count; i++)
        call_copy_element(&candidate, i, call, trial_focus(self->best));
    shrinker_try(self, candidate);
}

/* Cutting can get stuck where a fresh small case would not. */
static bool start_afresh(shrinker *self) {
    generator_options small = *self->options;
    support_shorten(&small.within, SMALL_CASE);
    small.within.in_types = REF_BIT(self->best->call.in);
    small.within.out_types = REF_BIT(self->best->call.out);
    ref_call candidate;
    message error;
    for (int i = 0; i < FRESH_SMALL_CASES && !self->stopped; i++) {
        if (!generate_call(&self->random, &small, &candidate, &error))
            return false;
        if (shrinker_try(self, candidate))
            return true;
    }
    return false;
}

static void shrink_size(shrinker *self) {
    if (ref_is_layer(self->best->call.op)) {
        if (data_size(&self->best->call) > LARGE_LAYER)
            start_afresh(self);
        shrink_to_one_stage(self);
        shrink_layer(self);
        return;
    }
    shrink_shape(self);
    if (self->best->call.x.count > 1) {
        spread_the_focus(self);
        shrink_shape(self);
    }
    if (self->best->call.x.count > SMALL_CASE && start_afresh(self))
        shrink_shape(self);
}

/* Drops each modifier, and each NaN's payload, that the fault does not need. */
static void shrink_way(shrinker *self) {
    for (size_t i = 0; i < sizeof(modifiers); i++) {
        modifiers plainer = self->best->how;
        uint8_t *byte = (uint8_t *)&plainer + i;
        if (*byte) {
            *byte = 0;
            try_with(self, call_copy(&self->best->call), &plainer);
        }
    }
    const ref_call *call = &self->best->call;
    ref_call plain = call_like(call);
    for (size_t i = 0; i < call->x.count; i++)
        ref_store(call->x.type, plain.x.data, i, ref_get(&call->x, i));
    if (call->x.count &&
        memcmp(plain.x.data, call->x.data, ref_bytes(call->x.type, call->x.count)) != 0)
        shrinker_try(self, plain);
    else
        call_free(&plain);
}

/* A worker of libexactq fails a call whose two entry points disagree, but cannot say which is
 * wrong. If a plan gives a wrong answer too, that finding explains more. */
static void prefer_a_wrong_answer(target *judged, trial *finding) {
    if (judged->third_party || finding->outcome != OUTCOME_FAILED || !finding->how.one_call)
        return;
    trial planned = trial_run(judged, call_copy(&finding->call), NULL);
    const bool is_wrong = planned.difference.count > 0;
    trial_free(is_wrong ? finding : &planned);
    if (is_wrong)
        *finding = planned;
}

bool shrink(target *judged, const generator_options *options, trial *finding, double seconds) {
    shrinker self = {judged, options, finding, .deadline = seconds_now() + seconds};
    prefer_a_wrong_answer(judged, finding);
    try_with(&self, call_copy(&finding->call), NULL);
    if (ref_has_blocks(finding->call.op)) {
        shrink_blocks(&self);
    } else {
        shrink_size(&self);
        for (int round = 0; round < MOST_ROUNDS && shrink_values(&self); round++)
            (ref_is_layer(finding->call.op) ? shrink_layer : shrink_shape)(&self);
    }
    shrink_way(&self);
    return !self.stopped;
}

#include "check/reshape.h"
#include "check/shrinker.h"

#include <string.h>

enum { FRESH_SMALL_CASES = 200, MOST_ROUNDS = 3 };
/* A faulty command may well exit on some of the smaller cases, and is then started again. */
enum { MOST_BREAKAGES = 30 };

static bool keeps_list(const ref_call *call, quantity which, fixed_list list) {
    const size_t length = quantity_length(call, which);
    if (list.count == 0 || length == 0)
        return true;
    if (list.count > 1 && list.count != length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (quantity_get(call, which, i) !=
            quantity_nearest(call, which, list.values[i % list.count]))
            return false;
    return true;
}

static bool keeps_fixed(const fixed_params *fixed, const ref_call *call) {
    for (quantity which = 0; which < QUANTITY_COUNT; which++)
        if (!keeps_list(call, which, quantity_fixed(fixed, which)))
            return false;
    if (fixed->axis.count && (call->layout != REF_PER_AXIS || call->axis != fixed->axis.values[0]))
        return false;
    if (fixed->block.count && (double)call->block != fixed->block.values[0])
        return false;
    return call->has_clamp || !(fixed->out_min.count || fixed->out_max.count);
}

bool options_allow(const generator_options *options, const ref_call *call) {
    return !ref_refusal(call) && support_includes(&options->within, call) &&
           keeps_fixed(&options->fixed, call) && (!options->inside_domain || domain_has_call(call));
}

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

static size_t size_of_best(const shrinker *self) {
    return quantity_length(&self->best->call, QUANTITY_X);
}

/* With the wrong element everywhere, a fault that needs a position no longer needs luck. */
static void spread_the_focus(shrinker *self) {
    const ref_call *call = &self->best->call;
    const size_t focus = trial_focus(self->best);
    ref_call candidate = call_copy(call);
    for (size_t i = 0; i < size_of_best(self); i++)
        ref_store_bits(call->in, candidate.x, i, ref_load_bits(call->in, call->x, focus));
    for (size_t i = 0; i < call->param_count; i++)
        candidate.params[i] = call->params[ref_channel_of(call, focus)];
    shrinker_try(self, candidate);
}

/* Cutting can get stuck where a fresh small case would not. */
static bool start_afresh(shrinker *self) {
    generator_options small = *self->options;
    small.within.max_elements = SMALL_CASE;
    small.within.in_types = 1U << self->best->call.in;
    small.within.out_types = 1U << self->best->call.out;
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
    shrink_shape(self);
    if (size_of_best(self) > 1) {
        spread_the_focus(self);
        shrink_shape(self);
    }
    if (size_of_best(self) > SMALL_CASE && start_afresh(self))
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
    const size_t bytes = ref_bytes(call->in, size_of_best(self));
    ref_call plain = call_copy(call);
    if (bytes)
        memset(plain.x, 0, bytes);
    for (size_t i = 0; i < size_of_best(self); i++)
        ref_store(call->in, plain.x, i, ref_load(call->in, call->x, i));
    if (bytes && memcmp(plain.x, call->x, bytes) != 0)
        shrinker_try(self, plain);
    else
        call_free(&plain);
}

bool shrink(target *judged, const generator_options *options, trial *finding, double seconds) {
    shrinker self = {judged, options, finding, .deadline = seconds_now() + seconds};
    try_with(&self, call_copy(&finding->call), NULL);
    shrink_size(&self);
    for (int round = 0; round < MOST_ROUNDS && shrink_values(&self); round++)
        shrink_shape(&self);
    shrink_way(&self);
    return !self.stopped;
}

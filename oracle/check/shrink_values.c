/* Rounder numbers, in the parameters and in the tensor. */
#include "check/shrinker.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_VALUES_TUNED = 4, MOST_CANDIDATES = 96, FRESH_INPUTS = 6 };

static double plain_value(quantity which) {
    if (which == QUANTITY_MULTIPLIER)
        return 0x1p30;
    return which == QUANTITY_SCALE || which == QUANTITY_OUT_SCALE ? 1 : 0;
}

/* How hard a number is to take in. Only changes that lower it are tried, so shrinking ends. */
static int complexity(quantity which, double value) {
    if (same_value(value, plain_value(which)))
        return 0;
    if (!isfinite(value))
        return isnan(value) ? 9000 : 300;
    int exponent = 0;
    int bits = 0;
    for (double rest = frexp(value, &exponent); rest != 0; bits++)
        rest = 2 * rest - trunc(2 * rest);
    const int distance = abs(exponent - (which == QUANTITY_MULTIPLIER ? 31 : 1));
    return 1 + 4 * bits + 2 * distance + (signbit(value) != 0);
}

/* Small numbers; the value with fewer bits, without its top bits, and nearer to 1. */
static size_t list_candidates(quantity which, double value, double *candidates) {
    static const double small[] = {1, -1, 2, 0.5, -0.5, 4, 3, -2, 1.5, 2.5, -1.5, 6, 7, 128};
    static const int precisions[] = {1, 2, 3, 4, 6, 8, 12, 16, 20, 24, 32};
    size_t count = 0;
    candidates[count++] = plain_value(which);
    for (size_t i = 0; i < sizeof small / sizeof *small; i++)
        candidates[count++] = small[i];
    if (isinf(value))
        for (int exponent = 16; exponent <= 64; exponent *= 2)
            candidates[count++] = copysign(ldexp(1, exponent), value);
    if (!isfinite(value) || value == 0)
        return count;
    const int exponent = ilogb(value);
    for (size_t i = 0; i < sizeof precisions / sizeof *precisions; i++) {
        const double unit = ldexp(1, exponent + 1 - precisions[i]);
        candidates[count++] = floor(value / unit) * unit;
        candidates[count++] = ceil(value / unit) * unit;
    }
    for (int step = 64; step > 0; step /= 2) {
        candidates[count++] = ldexp(value, exponent < 0 ? step : -step);
        candidates[count++] = fmod(value, ldexp(1, exponent + 1 - step));
    }
    candidates[count++] = -value;
    return count;
}

static bool try_value(shrinker *self, quantity which, size_t index, double value,
                      bool fresh_inputs) {
    ref_call candidate = call_copy(&self->best->call);
    quantity_set(&candidate, which, index, value);
    if (fresh_inputs && !ref_refusal(&candidate))
        generate_values(&self->random, self->options->inside_domain, &candidate);
    return shrinker_try(self, candidate);
}

static bool was_listed(const double *candidates, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (same_value(candidates[i], candidates[index]))
            return true;
    return false;
}

static bool try_rounder(shrinker *self, quantity which, size_t index) {
    const ref_call *call = &self->best->call;
    const double value = quantity_get(call, which, index);
    /* A tie belongs to its parameters, so other parameters need other inputs. */
    const bool may_aim_again = which != QUANTITY_X && op_takes_params(call->op) &&
                               quantity_length(call, QUANTITY_X) <= SMALL_CASE;
    double candidates[MOST_CANDIDATES];
    const size_t count = list_candidates(which, value, candidates);
    for (size_t i = 0; i < count && !self->stopped; i++) {
        candidates[i] = quantity_nearest(call, which, candidates[i]);
        if (complexity(which, candidates[i]) >= complexity(which, value) ||
            was_listed(candidates, i))
            continue;
        const int fresh_tries =
            may_aim_again && complexity(which, candidates[i]) < 10 ? FRESH_INPUTS : 0;
        for (int tries = 0; tries <= fresh_tries; tries++)
            if (try_value(self, which, index, candidates[i], tries > 0))
                return true;
    }
    return false;
}

static bool try_plain_range(shrinker *self, quantity which, size_t begin, size_t end) {
    const ref_call *call = &self->best->call;
    ref_call candidate = call_copy(call);
    for (size_t i = begin; i < end; i++)
        quantity_set(&candidate, which, i, plain_value(which));
    return shrinker_try(self, candidate);
}

/* The first index from `begin` on whose value is not plain, or the field's length. */
static size_t next_notable(const ref_call *call, quantity which, size_t begin) {
    const size_t length = quantity_length(call, which);
    while (begin < length && same_value(quantity_get(call, which, begin), plain_value(which)))
        begin++;
    return begin;
}

/* Gallops: a run that can be made plain doubles the next, and one that cannot is halved. */
static bool make_plain(shrinker *self, quantity which) {
    const ref_call *call = &self->best->call;
    const size_t length = quantity_length(call, which);
    bool progress = false;
    size_t needed = 0;
    size_t run = length;
    size_t begin = next_notable(call, which, 0);
    while (begin < length && needed <= SMALL_CASE && !self->stopped) {
        run = run < length - begin ? run : length - begin;
        if (try_plain_range(self, which, begin, begin + run)) {
            progress = true;
            begin = next_notable(call, which, begin + run);
            run *= 2;
        } else if (run > 1) {
            run /= 2;
        } else {
            needed++;
            begin = next_notable(call, which, begin + 1);
        }
    }
    return progress;
}

static bool shrink_quantity(shrinker *self, quantity which) {
    const ref_call *call = &self->best->call;
    bool progress = make_plain(self, which);
    size_t index = next_notable(call, which, 0);
    for (int tuned = 0; tuned < MOST_VALUES_TUNED && index < quantity_length(call, which);
         tuned++) {
        while (try_rounder(self, which, index))
            progress = true;
        index = next_notable(call, which, index + 1);
    }
    return progress;
}

/* Divides the scales by `divisor`, and what they are set against, so that the ratios stay. */
static bool try_dividing_scales(shrinker *self, double divisor) {
    const ref_call *call = &self->best->call;
    if (divisor == 1)
        return false;
    const quantity against = call->op == REF_QUANTIZE ? QUANTITY_X : QUANTITY_OUT_SCALE;
    const quantity divided[] = {QUANTITY_SCALE, QUANTITY_NUDGED_MIN, QUANTITY_NUDGED_MAX, against};
    ref_call candidate = call_copy(call);
    for (size_t i = 0; i < sizeof divided / sizeof *divided; i++)
        for (size_t j = 0; j < quantity_length(call, divided[i]); j++)
            quantity_set(&candidate, divided[i], j, quantity_get(call, divided[i], j) / divisor);
    return shrinker_try(self, candidate);
}

static bool try_scale_near_one(shrinker *self) {
    const ref_call *call = &self->best->call;
    if (quantity_length(call, QUANTITY_SCALE) == 0 || quantity_length(call, QUANTITY_X) == 0)
        return false;
    const double scale = call->params[ref_channel_of(call, trial_focus(self->best))].scale;
    return try_dividing_scales(self, scale) ||
           (ilogb(scale) != 0 && try_dividing_scales(self, ldexp(1, ilogb(scale))));
}

/* Takes the input's zero point out of the input. */
static bool try_centring(shrinker *self) {
    const ref_call *call = &self->best->call;
    if (call->op == REF_QUANTIZE || next_notable(call, QUANTITY_ZERO_POINT, 0) == call->param_count)
        return false;
    ref_call candidate = call_copy(call);
    for (size_t i = 0; i < ref_element_count(call); i++)
        quantity_set(&candidate, QUANTITY_X, i,
                     quantity_get(call, QUANTITY_X, i) -
                         call->params[ref_channel_of(call, i)].zero_point);
    for (size_t i = 0; i < call->param_count; i++)
        candidate.params[i].zero_point = 0;
    return shrinker_try(self, candidate);
}

static bool try_without_options(shrinker *self) {
    const ref_call *call = &self->best->call;
    if (!call->has_clamp && !call->has_nudged && !call->no_saturate)
        return false;
    ref_call candidate = call_copy(call);
    candidate.has_clamp = candidate.has_nudged = candidate.no_saturate = false;
    candidate.out_min = candidate.out_max = 0;
    for (size_t i = 0; i < call->param_count; i++)
        candidate.params[i].nudged_min = candidate.params[i].nudged_max = 0;
    return shrinker_try(self, candidate);
}

bool shrink_values(shrinker *self) {
    bool progress = try_without_options(self);
    progress |= try_scale_near_one(self);
    progress |= try_centring(self);
    for (quantity which = 0; which < QUANTITY_COUNT; which++)
        progress |= shrink_quantity(self, which);
    return progress;
}

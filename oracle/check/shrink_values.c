/* Rounder numbers, in the parameters and in the tensor. */
#include "check/layers/layers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VALUES_TUNED = 4, MOST_CANDIDATES = 96, FRESH_INPUTS = 6 };

static double plain_value(ref_field slot) {
    const ref_role role = ref_field_of(slot)->role;
    return role == REF_ROLE_MULTIPLIER ? 0x1p30 : role == REF_ROLE_SCALE;
}

/* How hard a number is to read. Only changes that lower it are tried, so shrinking ends. */
static int complexity(ref_field slot, double value) {
    if (same_value(value, plain_value(slot)))
        return 0;
    if (!isfinite(value))
        return isnan(value) ? 9000 : 300;
    int exponent = 0;
    int bits = 0;
    for (double rest = frexp(value, &exponent); rest != 0; bits++)
        rest = 2 * rest - trunc(2 * rest);
    const int distance = abs(exponent - (ref_field_of(slot)->role == REF_ROLE_MULTIPLIER ? 31 : 1));
    /* A scale that is not positive would suggest that the fault needs one. */
    const int oddness =
        ref_field_of(slot)->role == REF_ROLE_SCALE ? (value <= 0) + (value == 0) : 0;
    return 1 + 4 * bits + 2 * distance + (signbit(value) != 0) + 1000 * oddness;
}

/* Small numbers; the value with fewer bits, without its top bits, and nearer to 1. */
static size_t list_candidates(ref_field slot, double value, double *candidates) {
    static const double small[] = {1, -1, 2, 0.5, -0.5, 4, 3, -2, 1.5, 2.5, -1.5, 6, 7, 128};
    static const int precisions[] = {1, 2, 3, 4, 6, 8, 12, 16, 20, 24, 32};
    size_t count = 1 + sizeof small / sizeof *small;
    candidates[0] = plain_value(slot);
    memcpy(candidates + 1, small, sizeof small);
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

static bool try_value(shrinker *self, ref_field slot, size_t begin, size_t end, double value,
                      bool fresh_inputs) {
    ref_call candidate = call_copy(&self->best->call);
    const bool is_shared = ref_must_share(&candidate, slot);
    for (size_t i = is_shared ? 0 : begin; i < (is_shared ? ref_length(&candidate, slot) : end);
         i++)
        ref_assign(&candidate, slot, i, value);
    const bool aims_again = fresh_inputs && ref_accepts(&candidate);
    if (aims_again && ref_has_weights(candidate.op))
        generate_solution(&self->random, self->options, &candidate);
    else if (aims_again)
        generate_values(&self->random, self->options->inside_domain, &candidate);
    return (slot == REF_BIAS ? shrinker_try : shrinker_try_values)(self, candidate);
}

static bool was_listed(const double *candidates, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (same_value(candidates[i], candidates[index]))
            return true;
    return false;
}

static bool try_rounder(shrinker *self, ref_field slot, size_t index) {
    const ref_call *call = &self->best->call;
    const double value = ref_value(call, slot, index);
    /* A tie belongs to its parameters, so other parameters need other inputs. */
    const bool may_aim_again =
        slot < REF_X && ref_length(call, REF_X) <= SMALL_CASE &&
        (ref_is_layer(call->op) ? slot != REF_BIAS : ref_is_elementwise(call->op));
    double candidates[MOST_CANDIDATES];
    const size_t count = list_candidates(slot, value, candidates);
    for (size_t i = 0; i < count && !self->stopped; i++) {
        candidates[i] = ref_round_to(call->slots[slot].type, candidates[i]);
        if (complexity(slot, candidates[i]) >= complexity(slot, value) || was_listed(candidates, i))
            continue;
        const int fresh_tries =
            may_aim_again && complexity(slot, candidates[i]) < 10 ? FRESH_INPUTS : 0;
        for (int tries = 0; tries <= fresh_tries; tries++)
            if (try_value(self, slot, index, index + 1, candidates[i], tries > 0))
                return true;
    }
    return false;
}

/* The first index from `begin` on whose value is not plain, or the field's length. */
static size_t next_notable(const ref_call *call, ref_field slot, size_t begin) {
    const size_t length = ref_length(call, slot);
    while (begin < length && same_value(ref_value(call, slot, begin), plain_value(slot)))
        begin++;
    return begin;
}

/* Makes runs of values plain. A success doubles the next run, and a failure halves it. */
static bool make_plain(shrinker *self, ref_field slot) {
    const ref_call *call = &self->best->call;
    const size_t length = ref_length(call, slot);
    bool progress = false;
    size_t needed = 0;
    size_t run = length;
    size_t begin = next_notable(call, slot, 0);
    while (begin < length && needed <= SMALL_CASE && !self->stopped) {
        run = run < length - begin ? run : length - begin;
        if (try_value(self, slot, begin, begin + run, plain_value(slot), false)) {
            progress = true;
            begin = next_notable(call, slot, begin + run);
            run *= 2;
        } else if (run > 1) {
            run /= 2;
        } else {
            needed++;
            begin = next_notable(call, slot, begin + 1);
        }
    }
    return progress;
}

static bool shrink_slot(shrinker *self, ref_field slot) {
    const ref_call *call = &self->best->call;
    bool progress = make_plain(self, slot);
    size_t index = next_notable(call, slot, 0);
    for (int tuned = 0; tuned < MOST_VALUES_TUNED && index < ref_length(call, slot); tuned++) {
        while (try_rounder(self, slot, index))
            progress = true;
        index = next_notable(call, slot, index + 1);
    }
    return progress;
}

/* Divides the scales and the real numbers that are set against them, so that the ratios stay. */
static bool try_dividing_scales(shrinker *self, double divisor) {
    if (divisor == 1)
        return false;
    ref_call candidate = call_copy(&self->best->call);
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++) {
        const ref_tensor *values = &candidate.slots[slot];
        const bool is_real = slot == REF_X
                                 ? ref_op_of(candidate.op)->quantizes
                                 : slot != REF_W_SCALE && !ref_type_of(values->type)->is_integer;
        for (size_t i = 0; is_real && i < values->count; i++)
            ref_put(values, i, ref_get(values, i) / divisor);
    }
    return shrinker_try(self, candidate);
}

static bool try_scale_near_one(shrinker *self) {
    const ref_call *call = &self->best->call;
    if (call->scale.count == 0 || ref_output_count(call) == 0)
        return false;
    const double scale = ref_element_terms(call, trial_focus(self->best)).scale;
    return scale != 0 && (try_dividing_scales(self, fabs(scale)) ||
                          try_dividing_scales(self, ldexp(1, ilogb(scale))));
}

/* Takes the input's zero point and bias out of the input. */
static bool try_centring(shrinker *self) {
    const ref_call *call = &self->best->call;
    if (ref_op_of(call->op)->quantizes || ref_is_layer(call->op) ||
        (next_notable(call, REF_ZERO_POINT, 0) == call->zero_point.count && !call->bias.data))
        return false;
    ref_call candidate = call_copy(call);
    for (size_t i = 0; i < call->x.count; i++) {
        const ref_terms terms = ref_element_terms(call, i);
        ref_put(&candidate.x, i, terms.x - ref_neutral_input(call, &terms));
    }
    call_remove(&candidate, REF_BIAS);
    for (size_t i = 0; i < call->zero_point.count; i++)
        ref_put(&candidate.zero_point, i, 0);
    return shrinker_try(self, candidate);
}

/* The same for one of a layer's operands. */
static bool try_centring_operand(shrinker *self, ref_field slot, ref_field zero_point) {
    const ref_call *call = &self->best->call;
    if (!ref_is_layer(call->op) || call->slots[zero_point].count != 1 ||
        ref_value(call, zero_point, 0) == 0)
        return false;
    ref_call candidate = call_copy(call);
    for (size_t i = 0; i < call->slots[slot].count; i++)
        ref_assign(&candidate, slot, i, ref_value(call, slot, i) - ref_value(call, zero_point, 0));
    ref_assign(&candidate, zero_point, 0, 0);
    return shrinker_try_values(self, candidate);
}

/* Leaves out an optional slot, flag or type. The other attributes belong to the shape's pass. */
static bool try_without(shrinker *self, ref_field field) {
    const ref_call *call = &self->best->call;
    const ref_role role = ref_field_of(field)->role;
    if (!ref_is_given(call, field) || ref_is_required(call->op, field) ||
        !(ref_is_slot(field) || role == REF_ROLE_NEGATED_FLAG || role == REF_ROLE_FLAG ||
          role == REF_ROLE_TYPE))
        return false;
    ref_call pattern = *call;
    if (!ref_is_slot(field))
        ref_assign(&pattern, field, 0, ref_default(call, field));
    ref_call candidate = call_like(&pattern); /* the scale's type may have changed */
    if (call->x.data)
        memcpy(candidate.x.data, call->x.data, ref_bytes(call->in, call->x.count));
    if (ref_is_slot(field))
        call_remove(&candidate, field);
    return shrinker_try(self, candidate);
}

bool shrink_values(shrinker *self) {
    bool progress = false;
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++)
        progress |= try_without(self, field);
    progress |= try_scale_near_one(self);
    progress |= try_centring(self);
    progress |= try_centring_operand(self, REF_X, REF_ZERO_POINT);
    progress |= try_centring_operand(self, REF_W, REF_W_ZERO_POINT);
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++)
        progress |= shrink_slot(self, slot);
    return progress;
}

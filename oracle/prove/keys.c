#include "prove/steps.h"

#include <math.h>

uint32_t zero_key(ref_type type) {
    return ref_type_of(type)->min < 0 ? (uint32_t)(key_count(type) / 2) : 0;
}

uint32_t key_bits(ref_type type, uint32_t key) {
    const ref_type_info *info = ref_type_of(type);
    const uint32_t sign = (uint32_t)(key_count(type) / 2);
    if (info->is_integer)
        return info->min < 0 ? key ^ sign : key;
    return key < sign ? key ^ (sign | (sign - 1)) : key ^ sign;
}

double bits_value(ref_type type, uint32_t bits) {
    uint64_t storage = 0;
    ref_store_bits(type, &storage, 0, bits);
    return ref_load(type, &storage, 0);
}

uint32_t value_bits(ref_type type, double value) {
    uint64_t storage = 0;
    ref_store(type, &storage, 0, value);
    return (uint32_t)ref_load_bits(type, &storage, 0);
}

double key_value(ref_type type, uint32_t key) {
    return bits_value(type, key_bits(type, key));
}

ref_terms key_terms(const parameter_set *set, uint32_t key) {
    ref_terms terms = set->terms;
    if (takes_pairs(set->call.op)) {
        terms.w = key_value(set->call.in, key / BYTE_VALUES);
        key %= BYTE_VALUES;
    }
    terms.x = key_value(set->call.in, key);
    return terms;
}

uint32_t input_bits(const parameter_set *set, uint32_t key) {
    return takes_pairs(set->call.op) ? key : key_bits(set->call.in, key);
}

static uint32_t nearest_key(ref_type type, double value) {
    return zero_key(type) + (uint32_t)(int64_t)ref_round_to(type, value);
}

uint32_t neutral_key(const parameter_set *set) {
    const ref_type in = set->call.in;
    const uint32_t w = takes_pairs(set->call.op) ? nearest_key(in, set->terms.w_zero_point) : 0;
    return w * BYTE_VALUES + nearest_key(in, ref_neutral_input(&set->call, &set->terms));
}

/* Why equal outputs are adjacent on a piece of a wide input, in every dialect and recipe:
 *
 * 1. With the parameters fixed, a formula is a chain of steps, each a function of the last result
 *    alone. A step adds a constant, as with z and bias; multiplies or divides by one, whether that
 *    is s, P(s), r, f16(r), a ratio or a multiplier; rounds to a float type, as P(x) does, or to an
 *    integer; or clamps. A fused multiply and add is two such steps with no rounding between them.
 *    Adding 1/2 with the value's sign moves the negative values down and the others up.
 * 2. Each such step keeps the order of its inputs, or reverses it if the constant is negative. So
 *    the outputs never decrease, or with a negative scale never increase.
 * 3. That leaves results that have no order. The sign of a zero follows from those of the scale and
 *    of x or d, and a piece has one sign of each. The sum that turns f4e2m1's -0 into +0 does so
 * only where the quotient is 0, at one end of the piece; so does a recipe's sum of two opposite
 *    products, between its negative and its positive results. An unsaturated float8 is NaN from
 *    some magnitude on, at the other end.
 * 4. A constant that has become 0 or infinite gives a NaN from 0 * inf, 0 / 0 or inf / inf. That
 *    takes an operand of 0 or infinity, and those lie at one end of the piece. Every other input
 *    then has one and the same output.
 *
 * A domain leaves out NaNs, subnormals, or what is too far from the neutral input. A piece lies on
 * one side of that input, and holds no subnormal together with a normal number. */
size_t cut_into_pieces(const parameter_set *set, key_range keys, key_range pieces[MAX_PIECES]) {
    const ref_type in = set->call.in;
    const uint32_t half = (uint32_t)(input_count(&set->call) / 2);
    uint32_t starts[MAX_PIECES - 1] = {half, half, half, half, half};
    if (ref_op_of(set->call.op)->quantizes) {
        const uint32_t infinity = value_bits(in, INFINITY);
        const uint32_t least_normal = is_wide(in) ? value_bits(in, ref_normal_range_of(in).min) : 0;
        starts[0] = half - 1 - infinity;
        starts[1] = half - least_normal;
        starts[3] = half + least_normal;
        starts[4] = half + infinity + 1;
    } else if (in == REF_I32) {
        const uint32_t neutral = neutral_key(set);
        starts[neutral < half ? 0 : MAX_PIECES - 2] = neutral;
    }
    size_t count = 0;
    for (size_t i = 0; i < MAX_PIECES - 1; i++) {
        if (keys.first < starts[i] && starts[i] <= keys.last) {
            pieces[count++] = (key_range){keys.first, starts[i] - 1};
            keys.first = starts[i];
        }
    }
    pieces[count] = keys;
    return count + 1;
}

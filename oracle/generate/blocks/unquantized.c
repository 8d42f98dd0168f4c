/* The inputs of block_quantize. A block gets its extremes first, which settle its scale. Its other
 * elements are then aimed at the ties under that scale. */
#include "generate/blocks/blocks.h"

#include <math.h>

/* lg(v) can be whole this many ulps from a power of two. */
enum { LG_REACH = 44, DOMAIN_TRIES = 3 };

typedef struct block_aim {
    rng *random;
    ref_call *call;
    size_t first, length; /* the block's elements */
    double t;             /* the tensor's scale */
    double ceiling;       /* the magnitude that a computed tensor scale rests on, or infinity */
    ref_type type;        /* the input's, or a narrower one that the block's values also fit */

    ref_interval range;  /* that its extremes leave to the other elements */
    double origin, unit; /* a code or an element q stands for about origin + q * unit */
} block_aim;

static ref_block_format format_of(const block_aim *aim) {
    return aim->call->format;
}

static bool has_min(ref_block_format format) {
    return format == REF_Q4_1 || format == REF_Q5_1;
}

static bool has_integer_codes(ref_block_format format) {
    return format < REF_MXFP4;
}

/* The code of L, the largest element. Those above it are NaNs and infinities. */
static unsigned largest_code(ref_block_format format) {
    unsigned code = (1U << (ref_block_format_of(format)->element_bits - 1)) - 1;
    while (!isfinite(ref_element_value(format, code)))
        code--;
    return code;
}

/* How many units the block's largest magnitude, or with a minimum its width, is meant to be. */
static double span_of(ref_block_format format) {
    if (!has_integer_codes(format))
        return ref_element_value(format, largest_code(format));
    const int bits = ref_block_format_of(format)->element_bits;
    return bits == 8 ? 127 : has_min(format) ? (1 << bits) - 1 : 1 << (bits - 1);
}

/* The point between an element and the next, or the element itself. Past L, the steps go on. */
static double aim_level(rng *random, ref_block_format format, bool is_tie) {
    if (has_integer_codes(format))
        return (double)rng_below(random, (uint64_t)span_of(format)) + (is_tie ? 0.5 : 1);
    const unsigned last = largest_code(format);
    const unsigned code = rng_percent(random, 25) ? last - (unsigned)rng_below(random, 3)
                                                  : (unsigned)rng_below(random, last + 1);
    const double value = ref_element_value(format, code);
    const double gap = code < last ? ref_element_value(format, code + 1) - value
                                   : value - ref_element_value(format, code - 1);
    return is_tie ? value + gap / 2 : value;
}

/* The peak ---------------------------------------------------------------------------------------
 */

/* A scale where its stored type rounds: on a tie, at the least subnormal, or about to overflow. */
static double aim_stored_scale(const block_aim *aim) {
    rng *random = aim->random;
    if (format_of(aim) == REF_NVFP4)
        return aim->t * aim_level(random, REF_MXFP8_E4M3, rng_percent(random, 60));
    static const double edges[] = {65504, 65520, 65536, 0x1p-14, 0x1p-24, 0x1p-25, 0x3p-25};
    if (rng_percent(random, 50))
        return RNG_PICK(random, edges);
    const double tie = 1024.5 + (double)rng_below(random, 1024);
    return ldexp(tie, (int)rng_between(random, -26, 5));
}

/* Where the dialects' exponents step: at a power of two, at L, and half an element's ulp below a
 * power of two. */
static double aim_threshold(const block_aim *aim, int exponent) {
    rng *random = aim->random;
    const double span = span_of(format_of(aim));
    const double turns[] = {
        1, 1, ldexp(span, -ilogb(span)), ldexp(span, -ilogb(span)), 1.75, 1.875, 1.9375};
    const double turn = ldexp(RNG_PICK(random, turns), exponent);
    const int64_t ulps =
        rng_percent(random, 70) ? (int64_t)rng_any_length(random, LG_REACH + 4) : 0;
    const int64_t reach = aim->type == REF_F32 ? ulps : ulps > 0;
    return step_by(aim->type, turn, rng_percent(random, 50) ? reach : -reach);
}

static int aim_exponent(const block_aim *aim, bool is_rare) {
    rng *random = aim->random;
    const int least = ilogb(ref_positive_range_of(aim->type).min);
    const int greatest = ilogb(ref_range_of(aim->type).max);
    if (is_rare && rng_percent(random, 70))
        return (int)(rng_percent(random, 65) ? least + rng_between(random, 0, 40)
                                             : greatest - rng_between(random, 0, 3));
    if (is_rare || rng_percent(random, 10))
        return (int)rng_between(random, least, greatest);
    if (format_of(aim) == REF_NVFP4)
        return ilogb(aim->t) + (int)rng_between(random, -8, 11);
    return (int)rng_between(random, -10, 7);
}

static double aim_peak(const block_aim *aim, bool is_rare) {
    static const unsigned of_powers[] = {35, 15, 50, 0}, of_others[] = {35, 35, 10, 20};
    rng *random = aim->random;
    const ref_block_format format = format_of(aim);
    const int exponent = aim_exponent(aim, is_rare), precision = ref_precision_of(aim->type);
    const double span = span_of(format);
    double peak = 0;
    switch (has_integer_codes(format) || format == REF_NVFP4 ? RNG_WEIGHTED(random, of_others)
                                                             : RNG_WEIGHTED(random, of_powers)) {
    case 0:
        peak = ldexp(aim_significand(random, precision), exponent);
        break;
    case 1: /* the scale is exact and short, so that ties are values of the type */
        peak = span * ldexp((double)rng_between(random, 8, 15), exponent - 3 - ilogb(span));
        break;
    case 2:
        peak = aim_threshold(aim, exponent);
        break;
    default:
        peak = aim_beside(random, aim->type, span * aim_stored_scale(aim));
    }
    peak = fmin(round_to(aim->type, peak), ref_range_of(aim->type).max);
    /* A search for the tensor's peak that stops short shows only if no other block has it too. */
    return peak < aim->ceiling ? peak : round_to(aim->type, aim->ceiling * 0.99 * rng_unit(random));
}

/* The elements -----------------------------------------------------------------------------------
 */

static double unit_of(const block_aim *aim, double peak) {
    const ref_block_format format = format_of(aim);
    const double span = span_of(format);
    if (has_integer_codes(format))
        return (float)((has_min(format) ? aim->range.max - aim->range.min : peak) / span);
    if (format == REF_NVFP4)
        return aim->t * fmax(ref_round_to(REF_F8E4M3FN, peak / span / aim->t), 0x1p-9);
    /* The dialects' exponents differ by at most 1. */
    const int exponent = ilogb(fmax(peak, 0x1p-149)) - ilogb(span) + rng_percent(aim->random, 35);
    return ldexp(1, exponent < -127 ? -127 : exponent);
}

/* Sets the range and the grid from the block's finite values. */
static void measure(block_aim *aim) {
    ref_interval range = {INFINITY, -INFINITY};
    for (size_t i = aim->first; i < aim->first + aim->length; i++) {
        const double x = ref_get(&aim->call->x, i);
        if (isfinite(x))
            range = (ref_interval){fmin(range.min, x), fmax(range.max, x)};
    }
    if (range.min > range.max)
        range = (ref_interval){0, 0};
    const double peak = fmax(-range.min, range.max);
    aim->range = has_min(format_of(aim)) ? range : (ref_interval){-peak, peak};
    aim->origin = has_min(format_of(aim)) ? range.min : 0;
    aim->unit = unit_of(aim, peak);
}

typedef enum element_kind {
    ON_TIE,
    ON_LEVEL,
    ANYWHERE,
    ZERO,
    TINY,
    EXTREME,
    KIND_COUNT
} element_kind;

static double aim_value(const block_aim *aim, element_kind kind) {
    rng *random = aim->random;
    const ref_interval range = aim->range;
    if (kind == ZERO)
        return either_sign(random, 0);
    if (kind == EXTREME) {
        const double end = rng_percent(random, 50) ? range.min : range.max;
        return rng_percent(random, 75) ? end : step_by(aim->type, end, -1);
    }
    if (kind == TINY) {
        const int exponent = (int)rng_any_length(random, 160);
        return either_sign(random, ldexp(aim->unit, -exponent));
    }
    if (kind == ANYWHERE)
        return range.min + rng_unit(random) * (range.max - range.min);
    const double level = aim_level(random, format_of(aim), kind == ON_TIE) * aim->unit;
    const double value =
        aim->origin + (has_min(format_of(aim)) ? level : either_sign(random, level));
    return aim_beside(random, aim->type, value);
}

static void put(const block_aim *aim, size_t index, double value) {
    const ref_type in = aim->call->in;
    ref_store(in, aim->call->x.data, index, round_to(in, value));
}

/* A value that would be a new extreme is drawn again, so that the extremes stay rare. */
static void put_aimed(const block_aim *aim, size_t index, element_kind kind) {
    double value = round_to(aim->type, aim_value(aim, kind));
    if (!ref_contains(aim->range, value))
        value = round_to(aim->type, aim_value(aim, ANYWHERE));
    put(aim, index, confine(value, aim->range));
}

/* The other end of a block with a minimum: often 0, or one that makes the width the peak. */
static double aim_other_end(const block_aim *aim, double peak) {
    rng *random = aim->random;
    const double span = span_of(format_of(aim));
    switch (rng_below(random, 5)) {
    case 0:
        return either_sign(random, 0);
    case 1:
        return -peak;
    case 2:
        return step_by(aim->type, peak, -(int64_t)rng_any_length(random, 40));
    case 3:
        return round_to(aim->type, -peak / span * (double)rng_between(random, 1, (int64_t)span));
    default:
        return round_to(aim->type, peak * (2 * rng_unit(random) - 1));
    }
}

static void fill_block(block_aim *aim, double peak) {
    static const unsigned mixes[][KIND_COUNT] = {{55, 10, 25, 4, 4, 2},
                                                 {55, 10, 35, 0, 0, 0},
                                                 {0, 0, 100, 0, 0, 0},
                                                 {10, 5, 0, 80, 5, 0},
                                                 {20, 10, 10, 10, 0, 50}};
    static const unsigned mix_weights[] = {35, 25, 15, 12, 13};
    rng *random = aim->random;
    const unsigned *mix = mixes[RNG_WEIGHTED(random, mix_weights)];
    const size_t at = rng_below(random, aim->length);
    const size_t other_at = (at + 1 + rng_below(random, aim->length - 1)) % aim->length;
    const double signed_peak = either_sign(random, peak);
    for (size_t i = 0; i < aim->length; i++)
        put(aim, aim->first + i, signed_peak);
    if (has_min(format_of(aim)))
        put(aim, aim->first + other_at, aim_other_end(aim, signed_peak));
    measure(aim);
    for (size_t i = 0; i < aim->length; i++)
        if (i != at && (i != other_at || !has_min(format_of(aim))))
            put_aimed(aim, aim->first + i, (element_kind)rng_weighted(random, mix, KIND_COUNT));
}

static void add_specials(const block_aim *aim) {
    rng *random = aim->random;
    const bool is_all_nan = rng_percent(random, 10);
    for (size_t i = 0; is_all_nan && i < aim->length; i++)
        put(aim, aim->first + i, NAN);
    for (int64_t left = rng_between(random, !is_all_nan, 2); left > 0; left--) {
        const size_t index = aim->first + rng_below(random, aim->length);
        if (rng_percent(random, 50))
            aim_special_float(random, aim->call, index);
        else
            put(aim, index, rng_percent(random, 50) ? NAN : either_sign(random, INFINITY));
    }
}

static void aim_block(block_aim *aim, bool is_rare, bool may_be_special) {
    rng *random = aim->random;
    /* Weights that were trained in bf16 land on ties far more often than any f32 does. */
    aim->type = aim->call->in == REF_F32 && rng_percent(random, 20) ? REF_BF16 : aim->call->in;
    const bool is_special = is_rare && may_be_special && rng_percent(random, 40);
    const bool is_zero = is_rare && rng_percent(random, 25);
    fill_block(aim, is_zero ? 0 : aim_peak(aim, is_rare && !is_special));
    if (is_special)
        add_specials(aim);
}

static block_aim aim_for(rng *random, ref_call *call, double t) {
    return (block_aim){.random = random,
                       .call = call,
                       .length = ref_block_format_of(call->format)->length,
                       .t = t,
                       .ceiling = INFINITY,
                       .type = call->in};
}

/* A computed tensor scale follows from the largest magnitude of all, so that is drawn first. */
static void aim_ceiling(block_aim *aim, bool is_rare) {
    aim->t = 0x1p-8;
    aim->ceiling = aim_peak(aim, is_rare);
    if (rng_percent(aim->random, 30))
        aim->ceiling = 2688 * ldexp(1, (int)rng_between(aim->random, -12, 4));
    aim->t = fmax((float)(aim->ceiling / 2688), 0x1p-149);
}

static void aim_values(rng *random, bool inside_domain, ref_call *call) {
    const unsigned rare_share = aim_rare_share(random);
    const size_t count = ref_channel_count(call);
    block_aim aim = aim_for(random, call, ref_value_or_default(call, REF_TENSOR_SCALE));
    size_t highest = count;
    if (call->format == REF_NVFP4 && !ref_is_given(call, REF_TENSOR_SCALE)) {
        aim_ceiling(&aim, rng_percent(random, rare_share));
        highest = rng_percent(random, 30) ? count - 1 : rng_below(random, count);
    }
    for (size_t block = 0; block < count; block++) {
        aim.first = block * aim.length;
        aim.type = call->in;
        if (block == highest)
            fill_block(&aim, aim.ceiling);
        else
            aim_block(&aim, rng_percent(random, rare_share), !inside_domain);
        for (int tries = 1;
             inside_domain && tries <= DOMAIN_TRIES && !ref_block_in_domain(call, block, aim.t);
             tries++)
            aim_block(&aim, false, false);
    }
}

static void aim_element(rng *random, ref_call *call, size_t index) {
    block_aim aim = aim_for(random, call, ref_tensor_scale(call));
    aim.first = index - index % aim.length;
    measure(&aim);
    if (rng_percent(random, 10))
        aim_special_float(random, call, index);
    else if (rng_percent(random, 15))
        put(&aim, index, either_sign(random, aim_peak(&aim, false)));
    else
        put_aimed(&aim, index,
                  rng_percent(random, 60) ? ON_TIE : (element_kind)rng_below(random, KIND_COUNT));
}

const strategy block_quantize_strategy = {aim_block_shape, aim_tensor_scale, aim_values,
                                          aim_element, NULL};

/* The inputs of block_dequantize: any codes, under scales that are usual or at their type's ends.
 */
#include "generate/blocks/blocks.h"

#include <math.h>

/* So many draws find even one scale among the 256. */
enum { BOUND_TRIES = 4096 };

static void aim_bytes(rng *random, uint8_t *bytes, size_t count) {
    static const uint8_t ends[] = {0x00, 0xff, 0x80, 0x7f, 0x88, 0x77, 0x08, 0xf0};
    static const unsigned shares[] = {0, 0, 0, 30, 100};
    const unsigned share_of_ends = RNG_PICK(random, shares);
    for (size_t i = 0; i < count; i++)
        bytes[i] =
            rng_percent(random, share_of_ends) ? RNG_PICK(random, ends) : (uint8_t)rng_next(random);
}

static unsigned aim_scale_code(rng *random, ref_block_format format, bool is_rare) {
    static const unsigned of_e4m3[] = {0, 1, 2, 7, 8, 0x7e, 0x7f, 0x80, 0xff};
    if (format == REF_NVFP4)
        return is_rare ? RNG_PICK(random, of_e4m3) : (unsigned)rng_between(random, 1, 0x7e);
    if (!is_rare)
        return (unsigned)(rng_percent(random, 70) ? rng_between(random, 110, 135)
                                                  : rng_between(random, 25, 235));
    const unsigned distance = (unsigned)rng_any_length(random, 24);
    return rng_percent(random, 50) ? distance : UINT8_MAX - distance;
}

static double aim_float_scale(rng *random, ref_type type, bool is_rare) {
    const ref_interval positive = ref_positive_range_of(type);
    const double least_normal = ref_normal_range_of(type).min;
    const double ends[] = {
        0, positive.min, least_normal - positive.min, least_normal, positive.max, INFINITY, NAN};
    if (is_rare)
        return either_sign(random, RNG_PICK(random, ends));
    const double significand = aim_significand(random, ref_precision_of(type));
    const int64_t exponent = rng_percent(random, 70)
                                 ? rng_between(random, -12, 2)
                                 : rng_between(random, ilogb(positive.min), ilogb(positive.max));
    return either_sign(random, ldexp(significand, (int)exponent));
}

static void aim_ggml_block(rng *random, ref_call *call, size_t index, bool is_rare) {
    const size_t size = ref_block_format_of(call->format)->bytes;
    aim_bytes(random, (uint8_t *)call->bytes.data + index * size, size);
    if (is_rare && rng_percent(random, 30))
        return; /* only such scales are NaNs with a payload */
    ref_block block;
    ref_load_block(call, call->slots, index, &block);
    if (call->format == REF_MXFP4)
        block.scale = ldexp(1, (int)aim_scale_code(random, call->format, is_rare) - 127);
    else
        block.scale =
            aim_float_scale(random, call->format == REF_Q8_K ? REF_F32 : REF_F16, is_rare);
    /* The second minimum cancels some code's product, which shows the sign of a zero. */
    block.min = rng_percent(random, 75)
                    ? aim_float_scale(random, REF_F16, is_rare && rng_percent(random, 50))
                    : either_sign(random, block.scale) * block.elements[0];
    ref_store_block(call, call->slots, index, &block);
}

static void aim_stored_block(rng *random, ref_call *call, size_t index, bool is_rare) {
    if (ref_has_bytes(call->variant)) {
        aim_ggml_block(random, call, index, is_rare);
        return;
    }
    const size_t length = ref_block_format_of(call->format)->length;
    uint8_t codes[REF_LONGEST_BLOCK];
    aim_bytes(random, codes, length);
    ref_unpack_elements(call->format, codes,
                        &(ref_tensor){REF_F32, length, (float *)call->x.data + index * length});
    for (size_t i = index * length; !is_rare && i < (index + 1) * length; i++)
        if (!isfinite(ref_get(&call->x, i)))
            ref_put(&call->x, i, 1);
    codes[0] = (uint8_t)aim_scale_code(random, call->format, is_rare);
    ref_unpack_scales(call->format, codes,
                      &(ref_tensor){REF_F32, 1, (float *)call->scale.data + index});
}

static void aim_values(rng *random, bool inside_domain, ref_call *call) {
    const unsigned rare_share = aim_rare_share(random);
    const double t = ref_tensor_scale(call);
    for (size_t block = 0; block < ref_channel_count(call); block++) {
        aim_stored_block(random, call, block, rng_percent(random, rare_share));
        if (inside_domain && !ref_block_in_domain(call, block, t))
            aim_stored_block(random, call, block, false);
    }
}

static void aim_element(rng *random, ref_call *call, size_t index) {
    aim_stored_block(random, call, ref_channel_of(call, index), rng_percent(random, 50));
}

/* Gives each block the scale that the options fix, or one that lies within their bounds. */
static void keep_scales_within(rng *random, const generator_options *options, ref_call *call) {
    const constraint *wanted = &options->within.fields[REF_SCALE];
    const bool is_bounded = isfinite(wanted->bounds.min) || isfinite(wanted->bounds.max);
    for (size_t i = 0; i < call->scale.count; i++) {
        double scale = wanted->count ? wanted->values[i % wanted->count] : ref_get(&call->scale, i);
        for (int tries = 0;
             is_bounded && !ref_contains(wanted->bounds, scale) && tries < BOUND_TRIES; tries++)
            scale = fabs(ref_scale_value(call->format, (uint8_t)rng_next(random)));
        if (!isnan(scale) || wanted->count)
            ref_put(&call->scale, i, scale);
    }
}

static void aim_params(rng *random, const generator_options *options, ref_call *call) {
    aim_tensor_scale(random, options, call);
    keep_scales_within(random, options, call);
}

const strategy block_dequantize_strategy = {aim_block_shape, aim_params, aim_values, aim_element,
                                            keep_scales_within};

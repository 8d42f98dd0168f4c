#include "generate/blocks/blocks.h"

#include <math.h>

/* Kernels take up to this many blocks at once, so that they share the work on the scales. */
enum { GROUP = 16 };

/* A format that is fixed is taken even if it does not fit, so that its refusal says why. */
static ref_block_format aim_format(rng *random, const support *within, const ref_call *call) {
    if (within->fields[REF_FORMAT].count)
        return (ref_block_format)within->fields[REF_FORMAT].values[0];
    const ref_set formats = ref_formats_of(call->op, call->variant) & within->formats;
    unsigned weights[REF_FORMAT_COUNT] = {0};
    for (ref_block_format format = 0; format < REF_FORMAT_COUNT; format++)
        weights[format] = ref_set_has(formats, format) &&
                          ref_block_format_of(format)->length <= within->max_elements;
    const ref_block_format drawn = (ref_block_format)RNG_WEIGHTED(random, weights);
    return weights[drawn] ? drawn : REF_NO_FORMAT;
}

static size_t aim_block_count(rng *random, size_t length) {
    /* The reference's time goes with the elements, so long blocks come in smaller numbers. */
    static const unsigned of_short[] = {2, 28, 30, 14, 16, 6, 4},
                          of_long[] = {2, 55, 30, 5, 6, 1, 1};
    const unsigned *weights = length < REF_LONGEST_BLOCK ? of_short : of_long;
    switch (rng_weighted(random, weights, sizeof of_short / sizeof *of_short)) {
    case 0:
        return 0;
    case 1:
        return 1;
    case 2:
        return (size_t)rng_between(random, 2, 5);
    case 3:
        return (size_t)rng_between(random, 6, GROUP - 2);
    case 4:
        return (size_t)rng_between(random, GROUP - 1, GROUP + 1);
    case 5:
        return (size_t)rng_between(random, 2 * GROUP - 1, 2 * GROUP + 1);
    default:
        return (size_t)rng_between(random, GROUP + 2, 4 * GROUP + 3);
    }
}

void aim_block_shape(rng *random, const generator_options *options, ref_call *call) {
    call->format = aim_format(random, &options->within, call);
    const size_t length = ref_block_format_of(call->format)->length;
    const size_t most = options->within.max_elements / length;
    size_t count = aim_block_count(random, length);
    if (count > most)
        count = 1 + rng_below(random, most);
    if (support_channel_count(&options->within))
        count = support_channel_count(&options->within);
    ref_shape *shape = &call->shape;
    for (*shape = (ref_shape){0}; shape->rank < 3 && rng_percent(random, 35); shape->rank++) {
        size_t rows = 1 + rng_below(random, count);
        while (count % rows)
            rows--;
        shape->dims[shape->rank] = rows;
        count /= rows;
    }
    shape->dims[shape->rank++] = count * length;
}

void aim_tensor_scale(rng *random, const generator_options *options, ref_call *call) {
    if (!ref_takes(call, REF_TENSOR_SCALE))
        return;
    call_remove(call, REF_TENSOR_SCALE);
    if (!ref_requires(call, REF_TENSOR_SCALE) && !options->within.fields[REF_TENSOR_SCALE].count &&
        (!support_allows(&options->within, REF_TENSOR_SCALE) || rng_percent(random, 40)))
        return;
    const double significand = aim_significand(random, ref_precision_of(REF_F32));
    const int64_t exponent =
        rng_percent(random, 85) ? rng_between(random, -16, 4) : rng_between(random, -149, 127);
    call_add(call, REF_TENSOR_SCALE);
    ref_put(&call->tensor_scale, 0,
            aim_settle(options, call, REF_TENSOR_SCALE, 0, ldexp(significand, (int)exponent)));
}

unsigned aim_rare_share(rng *random) {
    static const unsigned shares[] = {0, 0, 0, 8, 8, 40, 100};
    return RNG_PICK(random, shares);
}

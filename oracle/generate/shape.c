/* Shapes: every tail length, equal and unequal dimensions, many channels, and long tensors. */
#include "generate/aim.h"

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t size_between(rng *random, size_t low, size_t high) {
    return (size_t)rng_between(random, (int64_t)low, (int64_t)high);
}

/* A multiple of a power of two, or next to one: where steps, tiles, windows and chunks end. */
static size_t beside_a_boundary(rng *random, size_t size) {
    if (size < 4)
        return size;
    size_t unit = (size_t)1 << (63 - __builtin_clzll(size));
    unit >>= rng_below(random, 2);
    return size / unit * unit + size_between(random, 0, 2) - 1;
}

static size_t aim_count(rng *random, size_t limit) {
    static const size_t edges[] = {1, 9, 34, 136, 600, 2200, 9000, 34000, 65600, 70000};
    static const unsigned weights[] = {1700, 4400, 3150, 550, 130, 46, 8, 2, 14};
    size_t band = RNG_WEIGHTED(random, weights);
    if (edges[band] > limit)
        return size_between(random, 1, smaller(limit, 136));
    size_t count = size_between(random, edges[band], edges[band + 1] - 1);
    if (rng_percent(random, 25))
        count = beside_a_boundary(random, count);
    return smaller(count, limit);
}

/* From 1 to `limit`. */
static size_t aim_factor(rng *random, size_t limit) {
    if (limit < 2)
        return 1;
    if (rng_percent(random, 35))
        return size_between(random, 2, smaller(limit, 5));
    const size_t size = 2 + rng_any_length(random, limit - 2);
    return rng_percent(random, 35) ? smaller(beside_a_boundary(random, size), limit) : size;
}

/* Fills `rank` dimensions whose product is `product`, which must be 1 if there are none. */
static void spread(rng *random, size_t product, size_t *dimensions, size_t rank) {
    for (size_t i = 0; i < rank; i++)
        dimensions[i] = 1;
    if (rank == 0)
        return;
    for (size_t prime = 2; prime <= 13; prime++)
        for (; product % prime == 0; product /= prime)
            dimensions[rng_below(random, rank)] *= prime;
    dimensions[rng_below(random, rank)] *= product;
}

/* Equal dimensions hide a wrong axis from every check on sizes. */
static void aim_cube(rng *random, size_t count, ref_call *call) {
    size_t side = 2;
    for (;; side++) {
        size_t volume = 1;
        for (size_t i = 0; i < call->shape.rank; i++)
            volume *= side + 1;
        if (volume > count)
            break;
    }
    for (size_t i = 0; i < call->shape.rank; i++)
        call->shape.dims[i] = side;
    if (call->shape.rank > 2 && rng_percent(random, 40)) {
        const size_t odd_one = rng_below(random, call->shape.rank);
        call->shape.dims[odd_one] = size_between(random, 1, side + 1);
    }
}

static size_t aim_channels(rng *random, size_t count, size_t limit) {
    static const size_t many[] = {64, 128, 256, 256, 256, 256, 512, 1024};
    if (!rng_percent(random, 5))
        return aim_factor(random, count);
    const size_t base = RNG_PICK(random, many);
    const size_t extra = rng_any_length(random, 300);
    return smaller(base - 1 + extra, limit);
}

/* Shares about `count` elements among what lies before the axis, along it and after it. */
static void aim_around_axis(rng *random, size_t count, size_t channels, size_t axis, size_t limit,
                            ref_call *call) {
    const size_t after = call->shape.rank - axis - 1;
    size_t rest = count / channels;
    if (rest < 2)
        rest = size_between(random, 1, smaller(2, limit / channels));
    size_t inner = after ? rest : 1;
    if (after && axis)
        inner = aim_factor(random, rest);
    spread(random, axis ? rest / inner : 1, call->shape.dims, axis);
    call->shape.dims[axis] = channels;
    spread(random, inner, call->shape.dims + axis + 1, after);
}

static size_t aim_rank(rng *random) {
    static const unsigned weights[] = {0, 12, 38, 24, 14, 5, 3, 2, 2};
    return RNG_WEIGHTED(random, weights);
}

/* Sets the rank, layout and axis, and returns the axis counted from the front. */
static size_t aim_axis(rng *random, const generator_options *options, ref_call *call) {
    static const struct named_layout {
        ref_layout layout;
        size_t rank, axis;
    } named[] = {{REF_OHWI, 4, 0}, {REF_IHWC, 4, 3}, {REF_OI, 2, 0}};
    call->layout = REF_PER_AXIS;
    call->shape.rank = aim_rank(random);
    if (options->within.fields[REF_AXIS].count) {
        const ref_interval axes = {-REF_MAX_RANK, REF_MAX_RANK - 1};
        call->axis = (int)confine(options->within.fields[REF_AXIS].values[0], axes);
        const size_t least_rank = (size_t)(call->axis < 0 ? -call->axis : call->axis + 1);
        if (call->shape.rank < least_rank)
            call->shape.rank = least_rank;
    } else if (!options->inside_domain && !call->block && rng_percent(random, 8)) {
        /* Upstreams know axes, and not these names. */
        const struct named_layout chosen = RNG_PICK(random, named);
        call->layout = chosen.layout;
        call->shape.rank = chosen.rank;
        return chosen.axis;
    } else {
        call->axis =
            (int)rng_between(random, -(int64_t)call->shape.rank, (int64_t)call->shape.rank - 1);
    }
    return call->axis < 0 ? call->shape.rank - (size_t)-call->axis : (size_t)call->axis;
}

static bool may_have_blocks(const generator_options *options, const ref_call *call) {
    return ref_takes(call, REF_BLOCK) && support_allows(&options->within, REF_BLOCK);
}

static size_t aim_block(rng *random, const generator_options *options, const ref_call *call,
                        size_t count) {
    if (options->within.fields[REF_BLOCK].count)
        return (size_t)confine(options->within.fields[REF_BLOCK].values[0],
                               (ref_interval){0, INT32_MAX});
    if (!may_have_blocks(options, call))
        return 0;
    if (options->within.per_channel && !rng_percent(random, 35))
        return 0;
    return rng_percent(random, 5) ? 1 : aim_factor(random, count / 2 + 2);
}

static void aim_per_axis(rng *random, const generator_options *options, size_t count,
                         ref_call *call) {
    const size_t limit = options->within.max_elements;
    const size_t fixed_channels = support_channel_count(&options->within);
    call->block = aim_block(random, options, call, count);
    const size_t axis = aim_axis(random, options, call);
    if (fixed_channels && call->block) {
        spread(random, 1, call->shape.dims, call->shape.rank);
        call->shape.dims[axis] = fixed_channels * call->block - rng_below(random, call->block);
    } else if (fixed_channels) {
        aim_around_axis(random, count, fixed_channels, axis, limit, call);
    } else if (call->block && call->block < count && rng_percent(random, 70)) {
        size_t length = call->block * aim_factor(random, count / call->block);
        length += rng_percent(random, 50) ? rng_below(random, call->block) : 0;
        aim_around_axis(random, count, length, axis, limit, call);
    } else if (call->shape.rank > 1 && rng_percent(random, 22)) {
        aim_cube(random, count, call);
    } else {
        const size_t channels = call->shape.rank == 1 ? count : aim_channels(random, count, limit);
        aim_around_axis(random, count, channels ? channels : 1, axis, limit, call);
    }
}

static bool wants_axis(rng *random, const generator_options *options, const ref_call *call) {
    const support *within = &options->within;
    if (within->fields[REF_AXIS].count || within->fields[REF_BLOCK].count ||
        support_channel_count(within))
        return true;
    if (!within->per_channel && !may_have_blocks(options, call))
        return false;
    return !within->per_tensor || rng_percent(random, 55);
}

void aim_shape(rng *random, const generator_options *options, ref_call *call) {
    if (!ref_op_takes(call->op, REF_SHAPE))
        return;
    const size_t count = aim_count(random, options->within.max_elements);
    if (wants_axis(random, options, call)) {
        aim_per_axis(random, options, count, call);
    } else {
        call->shape.rank = rng_percent(random, 70) ? 1 : aim_rank(random);
        if (count == 1 && rng_percent(random, 50))
            call->shape.rank = 0;
        spread(random, count ? count : 1, call->shape.dims, call->shape.rank);
    }
    if (call->shape.rank && rng_below(random, 150) == 0)
        call->shape.dims[rng_below(random, call->shape.rank)] = 0;
}

/* Long layers. Their dimensions take turns, and the others are cut to keep the work small. */
#include "check/layers/layers.h"

/* The period of the giants is a prime above any count of dimensions, so each gets its turn. */
enum { GIANT_PERIOD = 13, ATTEMPTS = 6, MOST_TERMS = 1 << 20 };

static bool is_fixed(const support *within, layer_dim along) {
    return (along.w.stride && within->fields[REF_W_SHAPE].count) ||
           (along.channel_stride && support_channel_count(within)) ||
           (along.kind == WINDOW_SIDE && within->fields[REF_WINDOW].count);
}

static void resize(rng *random, ref_call *call, size_t index, size_t size) {
    layer_dim along;
    layer_dimension(call, index, &along);
    const ref_call resized = layer_slice(call, along, 0, size, random);
    call_free(call);
    *call = resized;
}

/* Cuts a dimension to the least size from `size` on that the layer's attributes allow. */
static void cut_towards(ref_call *call, layer_dim along, size_t size) {
    for (; size < along.size; size++) {
        ref_call cut = layer_slice(call, along, 0, size, NULL);
        const bool fits = ref_accepts(&cut);
        call_free(fits ? call : &cut);
        if (fits) {
            *call = cut;
            return;
        }
    }
}

/* `room` is about the most that their product should be. Windows go first, since they hold the
 * image's size up. */
static void cut_others(rng *random, const support *within, ref_call *call, size_t kept,
                       size_t count, size_t room) {
    for (size_t i = count; i-- > 0;) {
        layer_dim along;
        layer_dimension(call, i, &along);
        if (i == kept || is_fixed(within, along))
            continue;
        const size_t size = along.size > 1 ? 1 + rng_below(random, room < 3 ? room : 3) : 1;
        cut_towards(call, along, size);
        room /= size;
    }
}

static bool is_affordable(const ref_call *call) {
    return ref_accepts(call) &&
           (call->op == REF_SOFTMAX ||
            (double)ref_output_count(call) * (1 + ref_element_terms(call, 0).count) <= MOST_TERMS);
}

bool stretch_layer(rng *random, const generator_options *options, const ref_call *answered,
                   size_t turn, ref_call *stretched) {
    layer_dim along;
    size_t count = 1;
    while (layer_dimension(answered, count, &along))
        count++;
    const size_t index = count - 1 - turn % count;
    layer_dimension(answered, index, &along);
    const bool is_giant = turn % GIANT_PERIOD == GIANT_PERIOD - 1 && along.kind != WINDOW_SIDE;
    const size_t boundary = (size_t)1 << (is_giant ? 16 : rng_between(random, 8, 12));
    const size_t size = boundary + 1 + rng_below(random, boundary / 16 + 64);
    if (is_fixed(&options->within, along) || size <= along.size)
        return false;
    *stretched = call_copy(answered);
    cut_others(random, &options->within, stretched, index, count,
               boundary > 1024 ? 2 - is_giant : 6);
    if (along.kind == WINDOW_SIDE) {
        const sliding was = layer_sliding(stretched, along.side);
        resize(random, stretched, 1 + along.side, was.length + (size - was.window) * was.dilation);
    }
    resize(random, stretched, index, size);
    const bool fits =
        stretched->x.count <= options->within.max_elements && is_affordable(stretched);
    for (int i = 0; fits && i < ATTEMPTS; i++) {
        generate_values(random, options->inside_domain, stretched);
        generate_solution(random, options, stretched);
        if (options_allow(options, stretched))
            return true;
    }
    call_free(stretched);
    return false;
}

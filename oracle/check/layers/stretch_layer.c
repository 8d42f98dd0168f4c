/* Long layers. Their dimensions take turns, and the others are cut to keep the work small. */
#include "check/layers/layers.h"

/* The period of the giants is a prime above any count of dimensions, so each gets its turn. */
enum { GIANT = 1 << 16, GIANT_PERIOD = 13, ATTEMPTS = 6, MOST_TERMS = 1 << 20 };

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

static bool is_affordable(const ref_call *call, size_t most_outputs) {
    return ref_accepts(call) && ref_output_count(call) <= most_outputs &&
           (call->op == REF_SOFTMAX ||
            (double)ref_output_count(call) * (1 + ref_element_terms(call, 0).count) <= MOST_TERMS);
}

/* The layer with one dimension just past `boundary`, and its old values repeated. */
static ref_call lengthened(rng *random, const support *within, const ref_call *call, size_t index,
                           size_t count, size_t boundary) {
    ref_call layer = call_copy(call);
    layer_dim along;
    layer_dimension(call, index, &along);
    const size_t size = boundary + 1 + rng_below(random, boundary / 16 + 64);
    cut_others(random, within, &layer, index, count, boundary <= 512 ? 4 : 1 + (boundary < GIANT));
    if (along.kind == WINDOW_SIDE && size > along.size) {
        const sliding was = layer_sliding(&layer, along.side);
        resize(random, &layer, 1 + along.side, was.length + (size - was.window) * was.dilation);
    }
    resize(random, &layer, index, size);
    return layer;
}

bool stretch_layer(rng *random, const generator_options *options, const ref_call *answered,
                   size_t turn, size_t most_outputs, ref_call *stretched) {
    layer_dim along;
    size_t count = 1;
    while (layer_dimension(answered, count, &along))
        count++;
    const size_t index = count - 1 - turn % count;
    layer_dimension(answered, index, &along);
    if (is_fixed(&options->within, along))
        return false;
    const bool is_giant = turn % GIANT_PERIOD == GIANT_PERIOD - 1 && along.kind != WINDOW_SIDE;
    size_t boundary = is_giant ? GIANT : (size_t)1 << rng_between(random, 8, 12);
    for (int i = 0; i < ATTEMPTS && boundary >= 256; i++) {
        *stretched = lengthened(random, &options->within, answered, index, count, boundary);
        if (stretched->x.count <= options->within.max_elements &&
            is_affordable(stretched, most_outputs)) {
            generate_values(random, options->inside_domain, stretched);
            generate_within_bounds(random, options, stretched);
            generate_solution(random, options, stretched);
            if (options_allow(options, stretched))
                return true;
        } else {
            boundary /= 8;
        }
        call_free(stretched);
    }
    return false;
}

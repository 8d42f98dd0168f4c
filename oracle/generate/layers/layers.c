#include "generate/layers/layers.h"

#include <math.h>

size_t aim_room(rng *random, const generator_options *options) {
    static const size_t rooms[] = {12, 48, 160, 600, 4200};
    static const unsigned weights[] = {20, 40, 30, 9, 1};
    const size_t room = rooms[RNG_WEIGHTED(random, weights)];
    return room < options->within.max_elements ? room : options->within.max_elements;
}

static size_t take(size_t *room, size_t size) {
    // NOLINTNEXTLINE(*.DivideZero): every size is at least 1
    *room = *room > size ? *room / size : 1;
    return size;
}

size_t aim_size(rng *random, size_t *room, size_t most) {
    return take(room, 1 + rng_below(random, most < *room ? most : *room));
}

size_t aim_lanes(rng *random, size_t *room) {
    if (*room < 5 || rng_percent(random, 45))
        return aim_size(random, room, 7);
    const int widest = ilogb((double)(*room - 1));
    const size_t vector = (size_t)1 << rng_between(random, 2, widest);
    if (rng_percent(random, 25))
        return aim_size(random, room, 3 * vector);
    return take(room, vector - 1 + rng_below(random, 3));
}

bool aim_fixed(const generator_options *options, ref_call *call, ref_field attribute) {
    const constraint *wanted = &options->within.fields[attribute];
    const bool is_shape = ref_field_of(attribute)->role == REF_ROLE_SHAPE;
    for (size_t i = 0; i < wanted->count; i++)
        ref_assign(call, attribute, i, is_shape ? fmax(wanted->values[i], 0) : wanted->values[i]);
    return wanted->count > 0;
}

void aim_window(rng *random, size_t window[2]) {
    static const size_t sides[] = {1, 1, 1, 2, 2, 3, 3, 3, 3, 4, 5};
    window[0] = RNG_PICK(random, sides);
    window[1] = rng_percent(random, 45) ? window[0] : RNG_PICK(random, sides);
}

/* Whether the attribute is to be drawn, since the options leave it open. */
static bool is_drawn(rng *random, const generator_options *options, ref_call *call,
                     ref_field attribute, unsigned percent) {
    return !aim_fixed(options, call, attribute) && ref_takes(call, attribute) &&
           support_allows(&options->within, attribute) && rng_percent(random, percent);
}

static void aim_steps(rng *random, const generator_options *options, ref_call *call,
                      ref_field attribute, unsigned percent) {
    if (is_drawn(random, options, call, attribute, percent))
        for (size_t i = 0; i < 2; i++)
            ref_assign(call, attribute, i, (double)rng_between(random, 1, 3));
}

static double item_of(const ref_call *call, ref_field attribute, size_t index) {
    return index < ref_length(call, attribute) ? ref_value(call, attribute, index)
                                               : ref_default(call, attribute);
}

/* Half of the padded cases have the padding that TFLite and ONNX call SAME, since many kernels take
 * no other. */
void aim_windows(rng *random, const generator_options *options, ref_call *call,
                 const size_t window[2], size_t channels, size_t room) {
    aim_steps(random, options, call, REF_STRIDE, 40);
    aim_steps(random, options, call, REF_DILATION, 25);
    const bool is_padded = is_drawn(random, options, call, REF_PADDING, 55);
    const bool is_same = rng_percent(random, 50);
    call->shape =
        (ref_shape){4, {rng_percent(random, 15) ? aim_size(random, &room, 3) : 1, 1, 1, channels}};
    const size_t first = rng_below(random, 2);
    for (size_t turn = 0; turn < 2; turn++) {
        const size_t i = first ^ turn;
        const double stride = fmax(item_of(call, REF_STRIDE, i), 1);
        const double extent = confine(((double)window[i] - 1) * item_of(call, REF_DILATION, i) + 1,
                                      (ref_interval){1, 4096});
        for (size_t side = 2 * i; is_padded && side < 2 * i + 2; side++)
            ref_assign(call, REF_PADDING, side, (double)rng_below(random, (uint64_t)extent));
        const double padding =
            item_of(call, REF_PADDING, 2 * i) + item_of(call, REF_PADDING, 2 * i + 1);
        const double length = confine(extent - padding, (ref_interval){1, extent}) - 1 +
                              (double)aim_size(random, &room, rng_percent(random, 10) ? 20 : 4);
        call->shape.dims[1 + i] = (size_t)length;
        if (is_padded && is_same) {
            const double total = fmax((ceil(length / stride) - 1) * stride + extent - length, 0);
            ref_assign(call, REF_PADDING, 2 * i, floor(total / 2));
            ref_assign(call, REF_PADDING, 2 * i + 1, ceil(total / 2));
        }
    }
}

void aim_put(const generator_options *options, ref_call *call, ref_field slot, size_t channel,
             double drawn) {
    ref_put(&call->slots[slot], channel, aim_settle(options, call, slot, channel, drawn));
}

void aim_layer_params(rng *random, const generator_options *options, ref_call *call) {
    aim_clamp(random, options, call);
    aim_put(options, call, REF_SCALE, 0, aim_usual_scale(random));
    aim_put(options, call, REF_OUT_SCALE, 0, aim_usual_scale(random));
    for (ref_field slot = 0; slot < REF_X; slot++)
        for (size_t i = 0;
             ref_field_of(slot)->role == REF_ROLE_ZERO_POINT && i < call->slots[slot].count; i++)
            aim_put(options, call, slot, i, aim_any_zero_point(random, options, call, slot));
}

void aim_powers_of_two(const generator_options *options, ref_call *call) {
    aim_put(options, call, REF_SCALE, 0, ldexp(1, ilogb(ref_get(&call->scale, 0))));
    aim_put(options, call, REF_OUT_SCALE, 0, ldexp(1, ilogb(ref_get(&call->out_scale, 0))));
}

double aim_ratio_between(rng *random, int least, int most) {
    const double significand = aim_any_significand(random);
    return ldexp(significand, (int)rng_between(random, least, most));
}

void aim_around(rng *random, const ref_tensor *values, ref_interval range, double centre,
                double reach) {
    const double middle = confine(centre, range);
    const ref_interval near =
        intersection(range, (ref_interval){middle - ceil(reach), middle + ceil(reach)});
    for (size_t i = 0; i < values->count; i++)
        ref_store(values->type, values->data, i,
                  (double)rng_between(random, (int64_t)near.min, (int64_t)near.max));
}

void aim_extremes(rng *random, const ref_tensor *values, ref_interval range) {
    static const unsigned shares[] = {0, 50, 50, 100};
    const unsigned percent_high = RNG_PICK(random, shares);
    for (size_t i = 0; i < values->count; i++) {
        const double end = rng_percent(random, percent_high) ? range.max : range.min;
        ref_store(values->type, values->data, i,
                  rng_percent(random, 80) ? end : aim_integer(random, range));
    }
}

void aim_any_element(rng *random, ref_call *call, size_t index) {
    ref_put(&call->x, index, aim_integer(random, ref_range_of(call->in)));
}

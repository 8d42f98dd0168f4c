/* What an op did to a tensor. A tile of elements is widened to doubles, and then measured in
 * vectors, so that this costs about as much as reading the file. */
#include "run/run.h"

#include <math.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { TILE = 256 };

#ifdef __x86_64__
#define VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORIZED
#endif

/* An output y stands for the real number (y - zero_point) * scale + least. */
enum { SCALE, ZERO_POINT, LEAST, PARAMETER_COUNT };

/* Only the reference knows whether a result at a limit was clamped to it, and it is slow. But the
 * ops are monotone, so each of its answers also settles every input on one side. */
typedef struct frontier {
    bool has_inside, has_beyond;
    double inside, beyond; /* x, negated if the limit lies towards the lower inputs */
} frontier;

typedef struct tile {
    alignas(64) double x[TILE], y[TILE], parameters[PARAMETER_COUNT][TILE];
    int64_t is_doubtful[TILE]; /* the reference must say whether it saturates */
    double squares[TILE];
    double largest[TILE]; /* the error at each place, in any tile so far */
    const ref_call *piece;
    ref_interval limits;
    /* An input that lies less than `doubt.min` steps past a limit does not saturate, and one that
     * lies more than `doubt.max` past it does. Both are infinite if that cannot be told so. */
    ref_interval doubt;
    double *of_channels[PARAMETER_COUNT];
    frontier (*frontiers)[2];
} tile;

/* The value of each bit pattern of a type of up to 16 bits. It lasts until the program ends. */
static const double *values_of(ref_type type) {
    static double *tables[REF_TYPE_COUNT];
    if (tables[type])
        return tables[type];
    const size_t count = (size_t)1 << ref_type_of(type)->bits;
    tables[type] = allocate(count, sizeof **tables);
    for (size_t bits = 0; bits < count; bits++) {
        uint16_t stored = 0;
        ref_store_bits(type, &stored, 0, bits);
        tables[type][bits] = ref_load(type, &stored, 0);
    }
    return tables[type];
}

VECTORIZED static void widen(ref_type type, const void *data, size_t first, size_t count,
                             double *out) {
    const int bits = ref_type_of(type)->bits;
    const double *table = bits <= 16 ? values_of(type) : NULL;
    if (type == REF_F32)
        for (size_t i = 0; i < count; i++)
            out[i] = ((const float *)data)[first + i];
    else if (type == REF_I8)
        for (size_t i = 0; i < count; i++)
            out[i] = ((const int8_t *)data)[first + i];
    else if (bits == 8)
        for (size_t i = 0; i < count; i++)
            out[i] = table[((const uint8_t *)data)[first + i]];
    else if (bits == 16)
        for (size_t i = 0; i < count; i++)
            out[i] = table[((const uint16_t *)data)[first + i]];
    else
        for (size_t i = 0; i < count; i++)
            out[i] = ref_load(type, data, first + i);
}

VECTORIZED static void spread_parameters(tile *self, size_t first, size_t count) {
    for (size_t i = 0, length = 0; i < count; i += length) {
        bool is_successive = false;
        length = piece_stretch(self->piece, first + i, &is_successive);
        length = length < count - i ? length : count - i;
        const size_t channel = ref_channel_of(self->piece, first + i);
        for (size_t which = 0; which < PARAMETER_COUNT; which++) {
            const double *values = &self->of_channels[which][channel], value = *values;
            if (is_successive)
                memcpy(&self->parameters[which][i], values, length * sizeof *values);
            for (size_t j = 0; !is_successive && j < length; j++)
                self->parameters[which][i + j] = value;
        }
    }
}

/* Returns whether any element is doubtful. The loop has no branches, so that it is vectorized. */
VECTORIZED static bool measure(tensor_run *run, tile *self, size_t count) {
    const ref_interval limits = self->limits, doubt = self->doubt;
    const int64_t is_blind = isinf(doubt.max) != 0;
    int64_t numbers = 0, finite = 0, saturated = 0, any_doubtful = 0;
    for (size_t i = 0; i < count; i++) {
        const double x = self->x[i], y = self->y[i], scale = self->parameters[SCALE][i];
        const double excess =
            x - ((y - self->parameters[ZERO_POINT][i]) * scale + self->parameters[LEAST][i]);
        const double distance = fabs(excess), error = distance < INFINITY ? distance : 0;
        self->largest[i] = error > self->largest[i] ? error : self->largest[i];
        self->squares[i] = error * error;
        finite += distance < INFINITY;
        numbers += x >= -INFINITY;

        const double side = excess * scale;
        const double past = (side > 0 ? y - limits.max : limits.min - y) >= 0 ? distance : 0;
        saturated += past > doubt.max * fabs(scale);
        const int64_t is_near =
            (past >= doubt.min * fabs(scale)) & (past <= doubt.max * fabs(scale));
        const int64_t is_at_limit = !((y > limits.min) & (y < limits.max)) & (x >= -INFINITY);
        any_doubtful |= self->is_doubtful[i] = (is_blind & is_at_limit) | (~is_blind & is_near);
    }
    double sum = run->squared_error; /* in order, so that it is the same on every CPU */
    for (size_t i = 0; i < count; i++)
        sum += self->squares[i];
    run->squared_error = sum;
    run->nans += count - (size_t)numbers;
    run->saturated += (size_t)saturated;
    run->measured += self->piece->op == REF_QUANTIZE ? (size_t)finite : 0;
    return any_doubtful;
}

static bool ask_reference(const tile *self, size_t index, double input, double output) {
    const ref_call *piece = self->piece;
    const size_t channel = ref_channel_of(piece, index);
    /* Under a negative scale, the outputs fall as the input rises. */
    const double rising = self->of_channels[SCALE][channel] < 0 ? -input : input;
    const bool is_high = isnan(output) ? rising > 0 : output >= self->limits.max;
    const double outward = is_high ? rising : -rising;
    /* If the limits meet, the output does not say which side the input is on. And a double does not
     * tell the largest i64 apart. */
    const bool has_order =
        self->limits.min < self->limits.max && !(piece->in == REF_I64 && fabs(input) >= 0x1p53);
    frontier *known = has_order ? &self->frontiers[channel][is_high] : &(frontier){0};
    if (known->has_inside && outward <= known->inside)
        return false;
    if (known->has_beyond && outward >= known->beyond)
        return true;
    const ref_terms terms = ref_element_terms(piece, index);
    const bool is_beyond = ref_saturates(piece, &terms);
    *(is_beyond ? &known->has_beyond : &known->has_inside) = true;
    *(is_beyond ? &known->beyond : &known->inside) = outward;
    return is_beyond;
}

/* A named dialect rounds to the nearest level, after at most four f32 operations. For an output of
 * up to 16 bits their errors add up to less than 1/32 of a step, unless the scale is so extreme
 * that it or its reciprocal loses bits. */
static bool rounds_to_nearest(const ref_call *piece) {
    const ref_type_info *out = ref_type_of(piece->out);
    bool is_near = piece->op == REF_QUANTIZE && piece->in == REF_F32 && out->is_integer &&
                   out->bits <= 16 && !piece->scale_type && !piece->precision &&
                   !ref_recipe_choices(piece->variant) && !ref_takes(piece, REF_NUDGED_MIN);
    for (size_t i = 0; is_near && i < piece->scale.count; i++)
        is_near = ref_contains((ref_interval){0x1p-100, 0x1p100}, fabs(ref_get(&piece->scale, i)));
    return is_near;
}

static void start_piece(tile *self, const ref_call *piece) {
    const size_t channels = ref_channel_count(piece);
    self->piece = piece;
    self->limits = (ref_interval){ref_value_or_default(piece, REF_OUT_MIN),
                                  ref_value_or_default(piece, REF_OUT_MAX)};
    if (ref_takes(piece, REF_NUDGED_MIN)) /* such limits are symmetric for a signed type */
        self->limits.min = fmax(self->limits.min, -ref_type_of(piece->out)->max);
    self->doubt =
        rounds_to_nearest(piece) ? (ref_interval){0.45, 0.55} : (ref_interval){INFINITY, INFINITY};
    self->frontiers = allocate(channels, sizeof *self->frontiers);
    for (size_t which = 0; which < PARAMETER_COUNT; which++)
        self->of_channels[which] = allocate(channels, sizeof(double));
    const bool is_nudged = piece->nudged_min.data && piece->out == REF_U8;
    for (size_t i = 0; i < channels; i++) {
        self->of_channels[SCALE][i] = piece->scale.data ? ref_get(&piece->scale, i) : 1;
        self->of_channels[is_nudged ? LEAST : ZERO_POINT][i] =
            ref_get(is_nudged ? &piece->nudged_min : &piece->zero_point, i);
    }
}

void statistics_add(tensor_run *run, const ref_call *piece, const void *y) {
    tile self = {0};
    start_piece(&self, piece);
    for (size_t first = 0; first < piece->x.count; first += TILE) {
        const size_t count = piece->x.count - first < TILE ? piece->x.count - first : TILE;
        widen(piece->in, piece->x.data, first, count, self.x);
        widen(piece->out, y, first, count, self.y);
        if (first == 0 || piece->layout != REF_PER_TENSOR)
            spread_parameters(&self, first, count);
        const bool has_doubts = measure(run, &self, count);
        for (size_t i = 0; has_doubts && i < count; i++)
            if (self.is_doubtful[i])
                run->saturated += ask_reference(&self, first + i, self.x[i], self.y[i]);
    }
    for (size_t i = 0; piece->op == REF_QUANTIZE && i < TILE; i++)
        run->max_error = fmax(run->max_error, self.largest[i]);
    for (size_t which = 0; which < PARAMETER_COUNT; which++)
        free(self.of_channels[which]);
    free(self.frontiers);
}

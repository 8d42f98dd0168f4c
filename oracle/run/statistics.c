/* What an op did to a tensor. */
#include "run/run.h"

#include <math.h>
#include <stdlib.h>

/* Only the reference knows whether a result at a limit was clamped to it, and it is slow. But the
 * ops are monotone, so each of its answers also settles every input on one side. */
typedef struct frontier {
    bool has_inside, has_beyond;
    double inside, beyond; /* x, negated if the limit lies towards the lower inputs */
} frontier;

static bool saturates(const ref_call *piece, size_t index, double outward, frontier *known) {
    frontier none = {0};
    if (piece->in == REF_I64 && fabs(outward) >= 0x1p53) /* a double does not tell these apart */
        known = &none;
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

static void add_error(tensor_run *run, const ref_call *piece, size_t channel, double x, double y) {
    const double scale = ref_get(&piece->scale, channel);
    const double real = piece->nudged_min.data && piece->out == REF_U8
                            ? y * scale + ref_get(&piece->nudged_min, channel)
                            : (y - ref_get(&piece->zero_point, channel)) * scale;
    const double error = fabs(real - x);
    if (!isfinite(error))
        return;
    run->measured++;
    run->squared_error += error * error;
    run->max_error = error > run->max_error ? error : run->max_error;
}

void statistics_add(tensor_run *run, const ref_call *piece, const void *y) {
    double low = ref_value_or_default(piece, REF_OUT_MIN);
    const double high = ref_value_or_default(piece, REF_OUT_MAX);
    if (ref_takes(piece, REF_NUDGED_MIN)) /* such limits are symmetric for a signed type */
        low = fmax(low, -ref_type_of(piece->out)->max);
    frontier(*frontiers)[2] = allocate(ref_channel_count(piece), sizeof *frontiers);
    for (size_t i = 0; i < piece->x.count; i++) {
        const double input = ref_get(&piece->x, i), output = ref_load(piece->out, y, i);
        if (isnan(input)) {
            run->nans++;
            continue;
        }
        const size_t channel = ref_channel_of(piece, i);
        /* Under a negative scale, the outputs fall as the input rises. */
        const double rising =
            piece->scale.data && ref_get(&piece->scale, channel) < 0 ? -input : input;
        const bool is_high = isnan(output) ? rising > 0 : output >= high;
        /* If the limits meet, the output does not say which side the input is on. */
        if (is_high || isnan(output) || output <= low)
            run->saturated += saturates(piece, i, is_high ? rising : -rising,
                                        low < high ? &frontiers[channel][is_high] : &(frontier){0});
        if (piece->op == REF_QUANTIZE)
            add_error(run, piece, channel, input, output);
    }
    free(frontiers);
}

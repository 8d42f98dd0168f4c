#include "run/statistics.h"

#include "case/case.h"

#include <math.h>
#include <stdlib.h>

/* Only the reference knows whether a result at the limit was clamped to it, and it is slow. But
 * the ops are monotone, so each of its answers also settles every input on one side. */
typedef struct frontier {
    bool has_inside, has_beyond;
    double inside, beyond; /* x, negated for the lower limit */
} frontier;

typedef struct limits {
    double low, high;
} limits;

static limits limits_of(const ref_call *call) {
    const ref_type_info *out = ref_type_of(call->out);
    limits range = {out->min, out->max};
    if (call->has_clamp)
        range = (limits){call->out_min, call->out_max};
    if (call->dialect == REF_ONE && call->op == REF_QUANTIZE)
        range.low = fmax(range.low, -out->max);
    return range;
}

static bool saturates(const ref_call *call, size_t channel, double x, double y, limits range,
                      frontier *frontiers) {
    if (y > range.low && y < range.high)
        return false;
    if (range.low == range.high)
        return ref_saturates(call, &call->params[channel], x);
    const bool is_high = isnan(y) ? x > 0 : y >= range.high;
    frontier *known = &frontiers[2 * channel + is_high];
    const double outward = is_high ? x : -x;
    if (known->has_inside && outward <= known->inside)
        return false;
    if (known->has_beyond && outward >= known->beyond)
        return true;
    const bool is_beyond = ref_saturates(call, &call->params[channel], x);
    *(is_beyond ? &known->has_beyond : &known->has_inside) = true;
    *(is_beyond ? &known->beyond : &known->inside) = outward;
    return is_beyond;
}

static void add_error(statistics *total, const ref_call *call, const ref_params *params, double x,
                      double y) {
    const double real = call->has_nudged && call->out == REF_U8
                            ? y * params->scale + params->nudged_min
                            : (y - params->zero_point) * params->scale;
    const double error = fabs(real - x);
    if (!isfinite(error))
        return;
    total->measured++;
    total->squared_error += error * error;
    if (error > total->max_error)
        total->max_error = error;
}

void statistics_add(statistics *total, const ref_call *piece, const void *y) {
    const limits range = limits_of(piece);
    frontier *frontiers = allocate(2 * piece->param_count, sizeof(frontier));
    const size_t count = ref_element_count(piece);
    for (size_t i = 0; i < count; i++) {
        const double input = ref_load(piece->in, piece->x, i);
        if (isnan(input)) {
            total->nans++;
            continue;
        }
        const double output = ref_load(piece->out, y, i);
        const size_t channel = ref_channel_of(piece, i);
        total->saturated += saturates(piece, channel, input, output, range, frontiers);
        if (piece->op == REF_QUANTIZE)
            add_error(total, piece, &piece->params[channel], input, output);
    }
    free(frontiers);
}

double statistics_rms_error(const statistics *total) {
    return total->measured > 0 ? sqrt(total->squared_error / (double)total->measured) : 0;
}

/* min_max. */
#include "ops/min_max.h"

void ref_find_range(const ref_call *call, size_t channel, ref_terms *terms) {
    range values = {blank(), blank()};
    const size_t count = call->x.count / ref_channel_count(call);
    for (size_t i = 0; i < count; i++) {
        const number x = from_double(ref_get(&call->x, ref_element_of_channel(call, channel, i)));
        values = (range){minimum(values.min, x), maximum(values.max, x)};
    }
    terms->min = is_nan(values.min) ? 0 : to_double(values.min);
    terms->max = is_nan(values.max) ? 0 : to_double(values.max);
}

static ref_terms range_found(const operands *e) {
    return *e->terms;
}

static const ref_variant variants[] = {
    {NULL,
     {{TYPE(F32), 0}},
     {"NaNs are skipped, and -0 is below +0; with no number to look at, (0, 0)", NULL, range_found},
     &ref_whole_domain,
     NULL,
     "exactq's own"},
};

const ref_op_info ref_min_max_op = {
    .name = "min_max",
    .summary = "Finds the least and the greatest value of a tensor, or of each channel.",
    VARIANTS(variants),
    .takes = {TAKES_TENSOR},
    .gives = {[REF_MIN] = {REF_REQUIRED, REF_EACH_CHANNEL},
              [REF_MAX] = {REF_REQUIRED, REF_EACH_CHANNEL}},
    .scale_type = ref_scale_is_f32,
    .reduce = ref_find_range,
};

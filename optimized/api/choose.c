/* The calls that choose parameters from numbers alone. */
#include "api/choose.h"

#include "isa/fp_mode.h"
#include "plan/validate.h"

static bool is_weight_layout(exactq_layout layout) {
    return layout == EXACTQ_OHWI || layout == EXACTQ_IHWC || layout == EXACTQ_OI;
}

static exactq_status find_row(const exactq_desc *desc, const chooser **found) {
    const chooser *row = exactq_dialect_info(desc->dialect)->choosers;
    if (!row)
        return EXACTQ_ERROR_DIALECT;
    exactq_status status = EXACTQ_ERROR_TYPES;
    for (; row->types; row++) {
        if (!exactq_lists_type(row->types, desc->out))
            continue;
        const bool symmetric =
            desc->symmetric || (row->for_weights && is_weight_layout(desc->layout));
        if (row->symmetry & (symmetric ? SYMMETRIC : ASYMMETRIC)) {
            *found = row;
            return EXACTQ_OK;
        }
        status = EXACTQ_ERROR_SYMMETRIC;
    }
    return status;
}

exactq_status exactq_find_chooser(const exactq_desc *desc, choice *found) {
    exactq_status status = find_row(desc, &found->chooser);
    if (status == EXACTQ_OK)
        status = exactq_check_unused(desc, (optional_fields){.symmetric = true});
    if (status == EXACTQ_OK)
        status = exactq_check_clamp(desc);
    if (status != EXACTQ_OK)
        return status;
    found->out = *exactq_type_info(desc->out);
    if (!desc->clamp || !found->chooser->narrows)
        return EXACTQ_OK;
    found->out.min = desc->out_min;
    found->out.max = desc->out_max;
    return desc->out_min <= 0 && desc->out_max > 0 ? EXACTQ_OK : EXACTQ_ERROR_CLAMP;
}

/* Never inlined, so that its arithmetic stays between a caller's fp_enter and fp_leave. */
__attribute__((noinline)) exactq_status exactq_run_chooser(const choice *how, float min, float max,
                                                           exactq_params *params) {
    if (!(min >= -FLT_MAX && min <= max && max <= FLT_MAX))
        return EXACTQ_ERROR_MIN_MAX;
    const float low = min < 0 ? min : 0;
    const float high = max > 0 ? max : 0;
    exactq_params chosen;
    how->chooser->choose(&low, &high, 1, &how->out, &chosen);
    if (chosen.scale > FLT_MAX)
        return EXACTQ_ERROR_MIN_MAX;
    *params = chosen;
    return EXACTQ_OK;
}

exactq_status exactq_choose(const exactq_desc *desc, float min, float max, exactq_params *params) {
    exactq_desc copy;
    choice how;
    exactq_status status = params ? exactq_read_desc(desc, &copy) : EXACTQ_ERROR_NULL;
    if (status == EXACTQ_OK)
        status = exactq_find_chooser(&copy, &how);
    if (status != EXACTQ_OK)
        return status;
    const fp_mode callers = fp_enter();
    status = exactq_run_chooser(&how, min, max, params);
    fp_leave(callers);
    return status;
}

exactq_status exactq_choose_params(exactq_dialect dialect, exactq_type out, float min, float max,
                                   exactq_params *params) {
    const exactq_desc desc = {.size = sizeof desc, .dialect = dialect, .out = out};
    return exactq_choose(&desc, min, max, params);
}

/* Works on the bits alone, so the floating-point mode does not matter. */
exactq_status exactq_split_multiplier(exactq_dialect dialect, double real, int32_t *multiplier,
                                      int32_t *shift) {
    const dialect_info *info = exactq_dialect_info(dialect);
    const uint64_t bits = bits_of_f64(real);
    if (!multiplier || !shift)
        return EXACTQ_ERROR_NULL;
    if (!info->split_multiplier)
        return EXACTQ_ERROR_DIALECT;
    if (bits > bits_of_f64(DBL_MAX) && bits != bits_of_f64(-0.0))
        return EXACTQ_ERROR_REAL;
    const fixed_point split = exactq_split(info->split_multiplier, bits);
    *multiplier = split.multiplier;
    *shift = split.shift;
    return EXACTQ_OK;
}

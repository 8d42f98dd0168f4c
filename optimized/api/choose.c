/* The calls that choose parameters from numbers alone. */
#include "api/choose.h"

#include "isa/fp_mode.h"

exactq_status exactq_find_chooser(exactq_dialect dialect, exactq_type out, const chooser **found) {
    const chooser *row = exactq_dialect_info(dialect)->choosers;
    if (!row)
        return EXACTQ_ERROR_DIALECT;
    while (row->types && !exactq_lists_type(row->types, out))
        row++;
    *found = row;
    return row->types ? EXACTQ_OK : EXACTQ_ERROR_TYPES;
}

/* Never inlined, so that its arithmetic stays between a caller's fp_enter and fp_leave. */
__attribute__((noinline)) exactq_status exactq_run_chooser(const chooser *how, const type_info *out,
                                                           float min, float max,
                                                           exactq_params *params) {
    if (!(min >= -FLT_MAX && min <= max && max <= FLT_MAX))
        return EXACTQ_ERROR_MIN_MAX;
    const exactq_params chosen = how->choose(min < 0 ? min : 0, max > 0 ? max : 0, out);
    if (chosen.scale > FLT_MAX)
        return EXACTQ_ERROR_MIN_MAX;
    *params = chosen;
    return EXACTQ_OK;
}

exactq_status exactq_choose_params(exactq_dialect dialect, exactq_type out, float min, float max,
                                   exactq_params *params) {
    const chooser *how;
    exactq_status status = params ? exactq_find_chooser(dialect, out, &how) : EXACTQ_ERROR_NULL;
    if (status != EXACTQ_OK)
        return status;
    const fp_mode callers = fp_enter();
    status = exactq_run_chooser(how, exactq_type_info(out), min, max, params);
    fp_leave(callers);
    return status;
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

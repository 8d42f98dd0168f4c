#include "api/short_call.h"

#include "isa/fp_mode.h"
#include "plan/table.h"
#include "plan/validate.h"

enum { LONGEST = 4096 }; /* elements. Beyond this, planning is a small part of a call */

bool exactq_try_short_call(const short_call *call, const void *x, void *y) {
    const size_t count = call->count;
    const int32_t min = call->out == EXACTQ_I8 ? INT8_MIN : 0;
    const bool is_byte = call->out == EXACTQ_I8 || call->out == EXACTQ_U8;
    const bool has_zero_point = (uint32_t)call->zero_point - (uint32_t)min <= UINT8_MAX;
    const bool has_buffers = (x != NULL) & (y != NULL) & are_apart(x, 4 * count, y, count);
    if (!(is_byte & has_zero_point & has_buffers & (count - MAX_BATCH <= LONGEST - MAX_BATCH)))
        return false;

    const kernel_set *kernels = exactq_kernels_of(exactq_resolve_isa(call->isa));
    const variant *v = &exactq_dialect_info(call->dialect)->ops[EXACTQ_QUANTIZE];
    int32_t entry[COLUMNS] = {[OUT_ZERO] = call->zero_point};
    const fp_mode callers = fp_enter();
    const stage kernel = exactq_plan_short_quantize(v, &call->scale, kernels, entry);
    if (kernel != STAGE_COUNT) {
        constants k = exactq_no_constants;
        k.min = min;
        k.max = min + UINT8_MAX;
        k.ties_away = mask_if(v->ties_away);
        stage_call part = {x, y, count & ~(kernels->batch - 1), &k, position_of_one(entry), false};
        kernels->stages[kernel](&part);
        if (part.count != count) {
            /* The last batch overlaps the one before it. The input is apart, and so intact. */
            part.count = kernels->batch;
            part.x = (const char *)x + 4 * (count - part.count);
            part.y = (char *)y + (count - part.count);
            kernels->stages[kernel](&part);
        }
    }
    fp_leave(callers);
    return kernel != STAGE_COUNT;
}

bool exactq_try_as_short_call(const exactq_desc *d, const void *x, void *y) {
    const bool is_quantize =
        (d->op == EXACTQ_QUANTIZE) & (d->in == EXACTQ_F32) & (d->param_count == 1);
    const bool has_arrays =
        (d->shape != NULL) & (d->scale != NULL) & (d->zero_point_count <= (d->zero_point != NULL));
    const size_t layout =
        d->layout | (size_t)d->axis | d->block | d->x_row_stride | d->y_row_stride;
    const uintptr_t limits = (uintptr_t)d->nudged_min | (uintptr_t)d->nudged_max |
                             (uint32_t)(d->out_zero_point | d->out_min | d->out_max | d->clamp);
    if (!(is_quantize & has_arrays & (d->rank <= EXACTQ_MAX_RANK) & ((layout | limits) == 0) &
          is_plain(d)))
        return false;
    const short_call call = {d->isa,
                             d->dialect,
                             d->out,
                             d->scale[0],
                             integer_at(d->zero_point, d->zero_point_count, 0),
                             product_of(d->shape, d->rank)};
    return exactq_try_short_call(&call, x, y);
}

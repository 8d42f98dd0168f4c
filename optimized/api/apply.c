/* The calls that need no plan. They derive parameters on the stack, a window at a time. */
#include "isa/fp_mode.h"
#include "plan/execute.h"
#include "plan/validate.h"

static exactq_status apply(const exactq_desc *desc, const void *x, const void *w, void *y) {
    job j;
    exactq_status status = exactq_check_job(desc, &j);
    if (status != EXACTQ_OK)
        return status;
    pipeline p;
    exactq_make_pipeline(&j, &p);
    const geometry *shape = &j.shape;
    status = exactq_check_buffers(x, p.in_bits, y, p.out_bits, shape);
    if (status != EXACTQ_OK)
        return status;

    const execution e = {&p, shape, x, y, 0};
    if (is_binary(&p))
        return exactq_execute_binary(&e, w, (span){0, shape->elements});
    if (w)
        return EXACTQ_ERROR_W;
    for (size_t group = 0; group < shape->groups; group++) {
        for (size_t first = 0; first < shape->period; first += WINDOW) {
            exactq_execute_window(&e, group, first, min_size(WINDOW, shape->period - first), &j,
                                  group * shape->period + first);
        }
    }
    finish_execution(&e);
    return EXACTQ_OK;
}

exactq_status exactq_apply_binary(const exactq_desc *desc, const void *x, const void *w, void *y) {
    const fp_mode callers = fp_enter();
    const exactq_status status = apply(desc, x, w, y);
    fp_leave(callers);
    return status;
}

exactq_status exactq_apply(const exactq_desc *desc, const void *x, void *y) {
    return exactq_apply_binary(desc, x, NULL, y);
}

static exactq_desc per_tensor(const size_t *count, const float *scale, const int32_t *zero_point) {
    return (exactq_desc){.size = sizeof(exactq_desc),
                         .in = EXACTQ_F32,
                         .out = EXACTQ_F32,
                         .rank = 1,
                         .shape = count,
                         .param_count = 1,
                         .scale = scale,
                         .zero_point_count = 1,
                         .zero_point = zero_point};
}

exactq_status exactq_quantize(exactq_dialect dialect, const float *x, size_t count, float scale,
                              int32_t zero_point, exactq_type out, void *y) {
    exactq_desc desc = per_tensor(&count, &scale, &zero_point);
    desc.op = EXACTQ_QUANTIZE;
    desc.dialect = dialect;
    desc.out = out;
    return exactq_apply(&desc, x, y);
}

exactq_status exactq_dequantize(exactq_dialect dialect, exactq_type in, const void *x, size_t count,
                                float scale, int32_t zero_point, float *y) {
    exactq_desc desc = per_tensor(&count, &scale, &zero_point);
    desc.op = EXACTQ_DEQUANTIZE;
    desc.dialect = dialect;
    desc.in = in;
    return exactq_apply(&desc, x, y);
}

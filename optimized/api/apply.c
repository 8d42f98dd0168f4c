/* The calls that need no plan. They derive parameters on the stack, a window at a time. */
#include "api/short_call.h"
#include "isa/fp_mode.h"
#include "plan/execute.h"
#include "plan/tabulate.h"
#include "plan/validate.h"

__attribute__((noinline)) static void run_windows(const execution *e, const job *j) {
    const geometry *shape = &j->shape;
    for (size_t group = 0; group < shape->groups; group++) {
        for (size_t first = 0; first < shape->period; first += WINDOW) {
            exactq_execute_window(e, group, first, min_size(WINDOW, shape->period - first), j,
                                  group * shape->period + first);
        }
    }
}

/* A short call is mostly planning, so this takes the shortest way to the kernel. */
static void run_one_set(const execution *e, const job *j) {
    const pipeline *p = e->pipeline;
    const size_t count = j->shape.elements;
    int32_t entry[COLUMNS] = {0};
    p->derive(j, 0, entry);
    const stage_call call = {e->x, e->y, count, &p->constants, position_of_one(entry), false};
    if (count - 1 < p->tile && (count & (unit_of(p) - 1)) == 0 && !has_padding(&j->shape))
        exactq_run_stages(p, &call);
    else
        exactq_execute(e, &call.at, 0, (span){0, count});
}

static exactq_status run(job *j, const void *x, const void *w, void *y) {
    j->runs_once = true;
    pipeline p;
    exactq_make_pipeline(j, &p);
    const geometry *shape = &j->shape;
    const exactq_status status = exactq_check_buffers(x, p.in_bits, y, p.out_bits, shape);
    if (status != EXACTQ_OK)
        return status;

    const execution e = {&p, shape, x, y, 0};
    if (is_binary(&p))
        return exactq_execute_binary(&e, w, (span){0, shape->elements});
    if (w)
        return EXACTQ_ERROR_W;
    output_table outputs;
    if (is_worth_tabulating(j))
        exactq_tabulate(j, &p, &outputs);
    if (j->desc.param_count == 1)
        run_one_set(&e, j);
    else
        run_windows(&e, j);
    finish_execution(&e);
    return EXACTQ_OK;
}

static exactq_status apply(const exactq_desc *desc, const void *x, const void *w, void *y) {
    job j;
    exactq_status status = exactq_read_desc(desc, &j.desc);
    if (status != EXACTQ_OK || (!w && exactq_try_as_short_call(&j.desc, x, y)))
        return status;
    const fp_mode callers = fp_enter();
    status = exactq_check_read_job(&j);
    if (status == EXACTQ_OK)
        status = run(&j, x, w, y);
    fp_leave(callers);
    return status;
}

exactq_status exactq_apply_binary(const exactq_desc *desc, const void *x, const void *w, void *y) {
    return apply(desc, x, w, y);
}

exactq_status exactq_apply(const exactq_desc *desc, const void *x, void *y) {
    return apply(desc, x, NULL, y);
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
    if (exactq_try_short_call(
            &(short_call){EXACTQ_ISA_BEST, dialect, out, scale, zero_point, count}, x, y))
        return EXACTQ_OK;
    exactq_desc desc = per_tensor(&count, &scale, &zero_point);
    desc.op = EXACTQ_QUANTIZE;
    desc.dialect = dialect;
    desc.out = out;
    return apply(&desc, x, NULL, y);
}

exactq_status exactq_dequantize(exactq_dialect dialect, exactq_type in, const void *x, size_t count,
                                float scale, int32_t zero_point, float *y) {
    exactq_desc desc = per_tensor(&count, &scale, &zero_point);
    desc.op = EXACTQ_DEQUANTIZE;
    desc.dialect = dialect;
    desc.in = in;
    return apply(&desc, x, NULL, y);
}

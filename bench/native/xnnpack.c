/* XNNPACK's per-tensor convert operators between f32 and i8, created and set up beforehand. */
#include "contender.h"
#include "xnnpack_convert.h"

typedef struct xnnpack_call {
    contender base;
    xnn_operator_t convert;
} xnnpack_call;

static void require(enum xnn_status status) {
    if (status != xnn_status_success) {
        give_up("XNNPACK refused a call");
    }
}

static void call_xnnpack(contender *base) {
    require(xnn_run_operator(((xnnpack_call *)base)->convert, base->pool));
}

static void release_xnnpack(contender *base) {
    require(xnn_delete_operator(((xnnpack_call *)base)->convert));
}

contender *open_xnnpack(const job *work, const void *x, void *y, pthreadpool_t pool) {
    require(xnn_initialize(NULL));
    xnnpack_call *self = contender_create(
        &(contender){call_xnnpack, release_xnnpack, work, x, y, pool}, sizeof *self);
    const conversion wanted = {(exactq_type)work->in,
                               (exactq_type)work->out,
                               job_scales(work)[0],
                               job_zero_points(work)[0],
                               work->elements,
                               x,
                               y,
                               pool};
    if (!set_up_conversion(&wanted, &self->convert)) {
        give_up("XNNPACK refused a call");
    }
    return &self->base;
}

/* XNNPACK's per-tensor operators on i8, created and set up beforehand. */
#include "contender.h"
#include "xnnpack_convert.h"

typedef struct xnnpack_call {
    contender base;
    xnn_operator_t op;
} xnnpack_call;

static void require(enum xnn_status status) {
    if (status != xnn_status_success) {
        give_up("XNNPACK refused a call");
    }
}

static void call_xnnpack(contender *base) {
    require(xnn_run_operator(((xnnpack_call *)base)->op, base->pool));
}

static void release_xnnpack(contender *base) {
    require(xnn_delete_operator(((xnnpack_call *)base)->op));
}

static xnnpack_call *create(const job *work, const void *x, void *y, pthreadpool_t pool) {
    require(xnn_initialize(NULL));
    return contender_create(&(contender){call_xnnpack, release_xnnpack, work, x, y, pool},
                            sizeof(xnnpack_call));
}

/* These calls went when XNNPACK got its unary operator. The goals are set against Debian 12's. */
#if !XNNPACK_HAS_UNARY
static void set_up_layer(const contender *call, xnn_operator_t *op) {
    const job *work = call->work;
    const size_t count = work->elements;
    const float scale = job_scales(work)[0];
    const int8_t zero = (int8_t)job_zero_points(work)[0];
    const int8_t out_zero = (int8_t)work->out_zero_point;
    if (work->op == JOB_LOOKUP) {
        require(xnn_create_sigmoid_nc_qs8(1, 1, 1, zero, scale, out_zero, work->out_scale, INT8_MIN,
                                          INT8_MAX, 0, op));
        require(xnn_setup_sigmoid_nc_qs8(*op, count, call->x, call->y, call->pool));
        return;
    }
    const bool adds = work->op == EXACTQ_ADD;
    require((adds ? xnn_create_add_nd_qs8 : xnn_create_multiply_nd_qs8)(
        zero, scale, (int8_t)work->w_zero_point, work->w_scale, out_zero, work->out_scale, INT8_MIN,
        INT8_MAX, 0, op));
    require((adds ? xnn_setup_add_nd_qs8 : xnn_setup_multiply_nd_qs8)(
        *op, 1, &count, 1, &count, call->x, job_w(work, call->x), call->y, call->pool));
}

contender *open_xnnpack_layer(const job *work, const void *x, void *y, pthreadpool_t pool) {
    xnnpack_call *self = create(work, x, y, pool);
    set_up_layer(&self->base, &self->op);
    return &self->base;
}
#endif

contender *open_xnnpack(const job *work, const void *x, void *y, pthreadpool_t pool) {
    xnnpack_call *self = create(work, x, y, pool);
    const conversion wanted = {(exactq_type)work->in,
                               (exactq_type)work->out,
                               job_scales(work)[0],
                               job_zero_points(work)[0],
                               work->elements,
                               x,
                               y,
                               pool};
    if (!set_up_conversion(&wanted, &self->op)) {
        give_up("XNNPACK refused a call");
    }
    return &self->base;
}

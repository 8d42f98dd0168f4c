/* XNNPACK's per-tensor convert operators between f32 and i8, created and set up beforehand. */
#include "contender.h"

#include <xnnpack.h>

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
    const float scale = job_scales(work)[0];
    const int8_t zero_point = (int8_t)job_zero_points(work)[0];
    /* One dense channel takes the contiguous path, which is also the one that threads split. */
    if (work->op == EXACTQ_QUANTIZE) {
        require(xnn_create_convert_nc_f32_qs8(1, 1, 1, scale, zero_point, INT8_MIN, INT8_MAX, 0,
                                              &self->convert));
        require(xnn_setup_convert_nc_f32_qs8(self->convert, work->elements, x, y, pool));
    } else {
        require(xnn_create_convert_nc_qs8_f32(1, 1, 1, scale, zero_point, 0, &self->convert));
        require(xnn_setup_convert_nc_qs8_f32(self->convert, work->elements, x, y, pool));
    }
    return &self->base;
}

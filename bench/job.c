#include "job.h"

exactq_desc job_describe(const job *work, size_t shape[JOB_MAX_RANK]) {
    for (size_t i = 0; i < JOB_MAX_RANK; i++) {
        shape[i] = work->shape[i];
    }
    exactq_desc desc = {
        .size = sizeof desc,
        .in = (exactq_type)work->in,
        .rank = work->rank,
        .shape = shape,
        .layout = (exactq_layout)work->layout,
        .axis = work->axis,
        .block = work->block,
        .param_count = work->param_count,
        .bias_count = work->bias_count,
        .bias = work->bias_count ? job_biases(work) : NULL,
        .x_row_stride = work->x_row_stride,
        .isa = (exactq_isa)work->isa,
    };
    if (job_has_plan(work) || work->op == JOB_DYNAMIC) {
        desc.dialect = (exactq_dialect)work->dialect;
        desc.out = (exactq_type)work->out;
        desc.symmetric = work->is_symmetric;
    }
    if (job_has_plan(work)) {
        desc.op = (exactq_op)work->op;
        desc.scale = job_scales(work);
        desc.scale_f64 = &work->scale_f64;
        desc.multiplier = &work->multiplier;
        desc.shift = &work->shift;
        desc.zero_point_count = work->param_count;
        desc.zero_point = job_zero_points(work);
        desc.out_scale = work->out_scale;
        desc.out_zero_point = work->out_zero_point;
    }
    if (work->op >= EXACTQ_ADD) {
        desc.w_type = desc.in;
        desc.w_rank = desc.rank;
        desc.w_shape = shape;
        desc.w_scale_count = desc.w_zero_point_count = 1;
        desc.w_scale = &work->w_scale;
        desc.w_zero_point = &work->w_zero_point;
    }
    return desc;
}

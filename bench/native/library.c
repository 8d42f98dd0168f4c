/* libexactq, through each of its public ways in. */
#include "contender.h"

enum { CACHE_LINE = 64 };

typedef struct library_call {
    contender base;
    exactq_desc desc;
    size_t shape[JOB_MAX_RANK];
    const exactq_plan *plan;
    char kernel[EXACTQ_KERNEL_NAME_SIZE];
    unsigned char table[256];
    _Alignas(exactq_params) unsigned char memory[]; /* for the plan, or the chosen parameters */
} library_call;

static void require(exactq_status status) {
    if (status != EXACTQ_OK) {
        give_up(exactq_status_message(status));
    }
}

size_t plan_bytes(const job *work) {
    size_t shape[JOB_MAX_RANK];
    const exactq_desc desc = job_describe(work, shape);
    size_t bytes = 0;
    if (job_has_plan(work)) {
        require(exactq_plan_size(&desc, &bytes));
    }
    return bytes;
}

bool library_takes(exactq_op op, exactq_dialect dialect, exactq_type in, exactq_type out) {
    const exactq_desc desc = {
        .size = sizeof desc, .op = op, .dialect = dialect, .in = in, .out = out};
    size_t bytes = 0;
    const exactq_status status = exactq_plan_size(&desc, &bytes);
    return status != EXACTQ_ERROR_DIALECT && status != EXACTQ_ERROR_TYPES;
}

static void call_planning(contender *base) {
    library_call *self = (library_call *)base;
    size_t bytes = 0;
    require(exactq_plan_size(&self->desc, &bytes));
    require(exactq_plan_init(&self->desc, self->memory, bytes, &self->plan));
}

static void call_run(contender *base) {
    require(exactq_run(((library_call *)base)->plan, base->x, base->y));
}

static void call_binary(contender *base) {
    require(exactq_run_binary(((library_call *)base)->plan, base->x, job_w(base->work, base->x),
                              base->y));
}

static void call_lookup(contender *base) {
    const library_call *self = (library_call *)base;
    require(exactq_lookup(self->desc.isa, self->table, base->x, base->work->elements, base->y));
}

static void run_range(void *context, size_t begin, size_t count) {
    const library_call *self = context;
    require(exactq_run_range(self->plan, self->base.x, self->base.y, begin, begin + count));
}

static void call_ranges(contender *base) {
    const size_t elements = base->work->elements;
    const size_t share = elements / pthreadpool_get_threads_count(base->pool);
    const size_t whole_lines = (share + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    pthreadpool_parallelize_1d_tile_1d(base->pool, run_range, base, elements, whole_lines, 0);
}

static void call_min_max(contender *base) {
    float *range = base->y;
    require(exactq_min_max(&((library_call *)base)->desc, base->x, &range[0], &range[1]));
}

static void call_apply(contender *base) {
    require(exactq_apply(&((library_call *)base)->desc, base->x, base->y));
}

static void call_dynamic(contender *base) {
    library_call *self = (library_call *)base;
    require(exactq_dynamic_quantize(&self->desc, base->x, base->y, (void *)self->memory));
}

static void call_quantize(contender *base) {
    const exactq_desc *desc = &((library_call *)base)->desc;
    require(exactq_quantize(desc->dialect, base->x, base->work->elements, desc->scale[0],
                            desc->zero_point[0], desc->out, base->y));
}

static contender *open_call(contender base) {
    const size_t params = base.work->param_count * sizeof(exactq_params);
    library_call *self = contender_create(&base, sizeof *self + plan_bytes(base.work) + params);
    self->desc = job_describe(base.work, self->shape);
    if (job_has_plan(base.work)) {
        call_planning(&self->base);
        exactq_plan_kernel(self->plan, self->kernel, sizeof self->kernel);
    }
    return &self->base;
}

static contender *open_lookup(contender base) {
    library_call *self = (library_call *)open_call(base);
    reference_table(base.work, self->table);
    return &self->base;
}

contender *open_run(const job *work, const void *x, void *y, pthreadpool_t pool) {
    if (work->op == JOB_LOOKUP) {
        return open_lookup((contender){call_lookup, NULL, work, x, y, pool});
    }
    if (job_w(work, x) != NULL) {
        return open_call((contender){call_binary, NULL, work, x, y, pool});
    }
    if (work->op == JOB_DYNAMIC) {
        return open_call((contender){call_dynamic, NULL, work, x, y, pool});
    }
    if (work->is_unplanned) {
        return open_apply(work, x, y, pool);
    }
    if (work->op == JOB_MIN_MAX) {
        return open_call((contender){call_min_max, NULL, work, x, y, pool});
    }
    return open_call((contender){pool != NULL ? call_ranges : call_run, NULL, work, x, y, pool});
}

contender *open_planning(const job *work, const void *x, void *y, pthreadpool_t pool) {
    return open_call((contender){call_planning, NULL, work, x, y, pool});
}

contender *open_apply(const job *work, const void *x, void *y, pthreadpool_t pool) {
    return open_call((contender){call_apply, NULL, work, x, y, pool});
}

contender *open_quantize(const job *work, const void *x, void *y, pthreadpool_t pool) {
    return open_call((contender){call_quantize, NULL, work, x, y, pool});
}

const char *run_kernel(contender *self) {
    return ((library_call *)self)->kernel;
}

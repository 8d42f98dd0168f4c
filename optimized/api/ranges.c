/* Ranges of a tensor's channels, and dynamic quantization from them. */
#include "api/choose.h"
#include "isa/fp_mode.h"
#include "isa/isa.h"
#include "plan/execute.h"
#include "plan/validate.h"

enum {
    COLUMN_TILE = 512,
    LONG_RUN = 64 /* from here on, a run is worth its own reduction across lanes */
};

static const key_range empty_range = {KEY_INFINITY, KEY_MINUS_INFINITY};

typedef struct tensor {
    exactq_desc desc;
    const kernel_set *kernels;
    geometry shape;
    const char *x;
} tensor;

/* Finds the range of each of `width` columns over all rows, then of each channel's columns. Short
 * rows are taken several at a time. */
__attribute__((noinline)) static void scan_columns(const tensor *t, size_t first, size_t count,
                                                   key_range *ranges) {
    const geometry *shape = &t->shape;
    const size_t fold =
        count == shape->period ? min_size(COLUMN_TILE / shape->row_length, shape->rows) : 1;
    const size_t width = count * shape->run;
    _Alignas(TABLE_ALIGNMENT) int32_t min[COLUMN_TILE];
    _Alignas(TABLE_ALIGNMENT) int32_t max[COLUMN_TILE];
    for (size_t i = 0; i < COLUMN_TILE; i++) {
        min[i] = empty_range.min;
        max[i] = empty_range.max;
    }
    for (size_t row = 0; row < shape->rows; row += fold) {
        t->kernels->range_of_columns(t->x + 4 * (row * shape->row_length + first * shape->run),
                                     min_size(fold, shape->rows - row) * width, min, max);
    }
    for (size_t channel = 0; channel < count; channel++) {
        key_range range = empty_range;
        for (size_t column = channel * shape->run; column < (channel + 1) * shape->run; column++) {
            for (size_t i = column; i < fold * width; i += width) {
                range.min = min[i] < range.min ? min[i] : range.min;
                range.max = max[i] > range.max ? max[i] : range.max;
            }
        }
        ranges[channel] = range;
    }
}

static void scan_runs(const tensor *t, size_t first, size_t count, key_range *ranges) {
    const geometry *shape = &t->shape;
    for (size_t row = 0; row < shape->elements; row += shape->row_length) {
        for (size_t i = 0; i < count; i++)
            t->kernels->range_of_run(t->x + 4 * (row + (first + i) * shape->run), shape->run,
                                     &ranges[i]);
    }
}

static float float_of_key(int32_t key) {
    return f32_of_bits(key < 0 ? key ^ INT32_MAX : key);
}

/* For at most a WINDOW of channels. */
static void find_ranges(const tensor *t, size_t first, size_t count, float *min, float *max) {
    key_range ranges[WINDOW];
    for (size_t i = 0; i < count; i++)
        ranges[i] = empty_range;
    if (t->shape.rows > 1 && t->shape.run < LONG_RUN) {
        const size_t at_once = COLUMN_TILE / t->shape.run;
        for (size_t i = 0; i < count; i += at_once)
            scan_columns(t, first + i, min_size(at_once, count - i), ranges + i);
    } else {
        scan_runs(t, first, count, ranges);
    }
    for (size_t i = 0; i < count; i++) {
        const bool is_empty = ranges[i].min > ranges[i].max;
        min[i] = float_of_key(is_empty ? 0 : ranges[i].min);
        max[i] = float_of_key(is_empty ? 0 : ranges[i].max);
    }
}

static exactq_status open_tensor(const exactq_desc *given, const float *x, tensor *t) {
    const exactq_desc *desc = &t->desc;
    exactq_status status = exactq_read_desc(given, &t->desc);
    if (status != EXACTQ_OK)
        return status;
    if (desc->in != EXACTQ_F32)
        return EXACTQ_ERROR_TYPES;
    if (desc->block != 0)
        return EXACTQ_ERROR_BLOCK;
    t->kernels = exactq_kernels_of(exactq_resolve_isa(desc->isa));
    t->x = (const char *)x;
    status = exactq_find_geometry(desc, &t->shape);
    return status == EXACTQ_OK && !x && t->shape.elements != 0 ? EXACTQ_ERROR_NULL : status;
}

exactq_status exactq_min_max(const exactq_desc *desc, const float *x, float *min, float *max) {
    tensor t;
    const exactq_status status = open_tensor(desc, x, &t);
    if (status != EXACTQ_OK)
        return status;
    if (t.desc.param_count != 0 && (!min || !max))
        return EXACTQ_ERROR_NULL;
    const fp_mode callers = fp_enter();
    for (size_t first = 0; first < t.desc.param_count; first += WINDOW)
        find_ranges(&t, first, min_size(WINDOW, t.desc.param_count - first), min + first,
                    max + first);
    fp_leave(callers);
    return EXACTQ_OK;
}

/* Chooses for each channel of a window. With no `params`, only finds whether it could. It is not
 * inlined, so that its arrays leave the stack before quantizing starts. */
__attribute__((noinline)) static exactq_status choose_window(const chooser *how, const tensor *t,
                                                             size_t first, exactq_params *params) {
    const exactq_desc *desc = &t->desc;
    const type_info *out = exactq_type_info(desc->out);
    const size_t count = min_size(WINDOW, desc->param_count - first);
    float min[WINDOW];
    float max[WINDOW];
    find_ranges(t, first, count, min, max);
    exactq_params chosen[WINDOW];
    for (size_t i = 0; i < count; i++) {
        const exactq_status status = exactq_run_chooser(how, out, min[i], max[i], &chosen[i]);
        if (status != EXACTQ_OK)
            return status;
    }
    for (size_t i = 0; params && i < count; i++) {
        if ((float)chosen[i].scale == 0)
            chosen[i].scale = 1;
        params[first + i] = chosen[i];
    }
    return EXACTQ_OK;
}

static void quantize_window(const tensor *t, size_t first, const exactq_params *params, void *y) {
    const exactq_desc *desc = &t->desc;
    const size_t count = min_size(WINDOW, desc->param_count - first);
    float scale[WINDOW];
    int32_t zero_point[WINDOW];
    float nudged_min[WINDOW];
    float nudged_max[WINDOW];
    for (size_t i = 0; i < count; i++) {
        scale[i] = (float)params[first + i].scale;
        zero_point[i] = params[first + i].zero_point;
        nudged_min[i] = params[first + i].nudged_min;
        nudged_max[i] = params[first + i].nudged_max;
    }
    job window = {*desc, &exactq_dialect_info(desc->dialect)->ops[EXACTQ_QUANTIZE], EXACTQ_F32,
                  t->shape};
    window.desc.param_count = window.desc.zero_point_count = count;
    window.desc.scale = scale;
    window.desc.zero_point = zero_point;
    window.desc.nudged_min = nudged_min;
    window.desc.nudged_max = nudged_max;

    pipeline p;
    exactq_make_pipeline(&window, &p);
    const execution e = {&p, &t->shape, t->x, y};
    exactq_execute_window(&e, 0, first, count, &window, 0);
    finish_execution(&e);
}

static exactq_status dynamic_quantize(const chooser *how, const tensor *t, void *y,
                                      exactq_params *params) {
    const exactq_desc *desc = &t->desc;
    /* A refusal writes nothing, so every later window is tried before the first is written. */
    for (size_t first = WINDOW; first < desc->param_count; first += WINDOW) {
        const exactq_status status = choose_window(how, t, first, NULL);
        if (status != EXACTQ_OK)
            return status;
    }
    for (size_t first = 0; first < desc->param_count; first += WINDOW) {
        const exactq_status status = choose_window(how, t, first, params);
        if (status != EXACTQ_OK)
            return status;
        if (t->shape.elements != 0)
            quantize_window(t, first, params, y);
    }
    return EXACTQ_OK;
}

exactq_status exactq_dynamic_quantize(const exactq_desc *desc, const float *x, void *y,
                                      exactq_params *params) {
    tensor t;
    const chooser *how;
    exactq_status status = open_tensor(desc, x, &t);
    if (status == EXACTQ_OK)
        status = exactq_find_chooser(t.desc.dialect, t.desc.out, &how);
    if (status == EXACTQ_OK)
        status = exactq_check_clamp(&t.desc);
    if (status == EXACTQ_OK)
        status =
            exactq_check_buffers(x, 32, y, exactq_type_info(t.desc.out)->bits, t.shape.elements);
    if (status != EXACTQ_OK)
        return status;
    if (t.desc.param_count != 0 && !params)
        return EXACTQ_ERROR_NULL;

    const fp_mode callers = fp_enter();
    status = dynamic_quantize(how, &t, y, params);
    fp_leave(callers);
    return status;
}

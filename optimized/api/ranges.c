#include "api/ranges.h"

#include "isa/fp_mode.h"
#include "isa/isa.h"
#include "plan/table.h"
#include "plan/validate.h"

enum {
    COLUMN_TILE = 512,
    COLUMN_ROOM = COLUMN_TILE + MAX_LANES, /* for a whole last register */
    LONG_RUN = 64 /* from here on, a run is worth its own reduction across lanes */
};

static const key_range empty_range = {KEY_INFINITY, KEY_MINUS_INFINITY};

/* How many of `count` elements, from `element` on, come before any padding. */
static size_t dense_length(const geometry *shape, size_t element, size_t count) {
    return shape->x_stride == 0 ? count
                                : min_size(count, shape->row_length - element % shape->row_length);
}

static void widen_range(const tensor *t, size_t element, size_t count, key_range *range) {
    for (size_t done = 0, length; done < count; done += length) {
        length = dense_length(&t->shape, element + done, count - done);
        t->kernels->range_of_run(t->x + 4 * place_of(&t->shape, t->shape.x_stride, element + done),
                                 length, range);
    }
}

static void widen_columns(const tensor *t, size_t element, size_t count, int32_t *min,
                          int32_t *max) {
    for (size_t done = 0, length; done < count; done += length) {
        length = dense_length(&t->shape, element + done, count - done);
        t->kernels->range_of_columns(t->x +
                                         4 * place_of(&t->shape, t->shape.x_stride, element + done),
                                     length, min + done, max + done);
    }
}

/* Finds the range of each of `width` columns over all lines, then of each channel's columns. Short
 * lines are taken several at a time. */
__attribute__((noinline)) static void scan_columns(const tensor *t, size_t first, size_t count,
                                                   key_range *ranges) {
    const geometry *shape = &t->shape;
    const size_t fold =
        count == shape->period ? min_size(COLUMN_TILE / shape->line_length, shape->lines) : 1;
    const size_t width = count * shape->run;
    _Alignas(TABLE_ALIGNMENT) int32_t min[COLUMN_ROOM];
    _Alignas(TABLE_ALIGNMENT) int32_t max[COLUMN_ROOM];
    for (size_t i = 0; i < COLUMN_ROOM; i++) {
        min[i] = empty_range.min;
        max[i] = empty_range.max;
    }
    for (size_t line = 0; line < shape->lines; line += fold) {
        widen_columns(t, line * shape->line_length + first * shape->run,
                      min_size(fold, shape->lines - line) * width, min, max);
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
    for (size_t line = 0; line < shape->elements; line += shape->line_length) {
        for (size_t i = 0; i < count; i++)
            widen_range(t, line + (first + i) * shape->run, shape->run, &ranges[i]);
    }
}

static float float_of_key(int32_t key) {
    return f32_of_bits(key < 0 ? key ^ INT32_MAX : key);
}

void exactq_find_ranges(const tensor *t, size_t first, size_t count, float *min, float *max) {
    key_range ranges[WINDOW];
    for (size_t i = 0; i < count; i++)
        ranges[i] = empty_range;
    if (t->shape.lines > 1 && t->shape.run < LONG_RUN) {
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

exactq_status exactq_open_tensor(const exactq_desc *desc, const float *x, tensor *t) {
    if (desc->in != EXACTQ_F32)
        return EXACTQ_ERROR_TYPES;
    if (desc->block != 0)
        return EXACTQ_ERROR_BLOCK;
    t->kernels = exactq_kernels_of(exactq_resolve_isa(desc->isa));
    t->x = (const char *)x;
    const exactq_status status = exactq_find_geometry(desc, &t->shape);
    return status == EXACTQ_OK && !x && t->shape.elements != 0 ? EXACTQ_ERROR_NULL : status;
}

exactq_status exactq_min_max(const exactq_desc *desc, const float *x, float *min, float *max) {
    exactq_desc copy;
    tensor t;
    exactq_status status = exactq_read_desc(desc, &copy);
    copy.y_row_stride = 0;
    if (status == EXACTQ_OK)
        status = exactq_open_tensor(&copy, x, &t);
    if (status != EXACTQ_OK)
        return status;
    if (copy.param_count != 0 && (!min || !max))
        return EXACTQ_ERROR_NULL;
    const fp_mode callers = fp_enter();
    for (size_t first = 0; first < copy.param_count; first += WINDOW)
        exactq_find_ranges(&t, first, min_size(WINDOW, copy.param_count - first), min + first,
                           max + first);
    fp_leave(callers);
    return EXACTQ_OK;
}

/* Running a range of a tensor whose rows are padded. The kernels only see dense memory: long rows
 * are run one at a time where they lie, and short ones are copied through a buffer. */
#include "plan/execute.h"

enum { BUFFER_BYTES = 10240, LONG_ROW = 1024 };

/* Runs `range` from dense memory, in which `x` and `y` hold element `first`. */
static void run_dense(const execution *e, const void *x, void *y, size_t first,
                      const table_position *start, size_t origin, span range) {
    const execution dense = {e->pipeline, e->shape, x, y, first};
    /* The origin may wrap below 0, but only distances from it are used. */
    exactq_execute_dense(&dense, start, origin - first,
                         (span){range.begin - first, range.end - first});
}

static void run_row_by_row(const execution *e, const table_position *start, size_t origin,
                           span range) {
    const geometry *shape = e->shape;
    const pipeline *p = e->pipeline;
    for (size_t row = range.begin - range.begin % shape->row_length; range.begin < range.end;
         row += shape->row_length) {
        const size_t end = min_size(row + shape->row_length, range.end);
        run_dense(e, e->x + bytes_of(place_of(shape, shape->x_stride, row), p->in_bits),
                  e->y + bytes_of(place_of(shape, shape->y_stride, row), p->out_bits), row, start,
                  origin, (span){range.begin, end});
        range.begin = end;
    }
}

/* One side of a copy: an element's index in some memory, and the elements from row to row there. */
typedef struct rows_at {
    size_t index, stride;
} rows_at;

/* Copies `count` elements, of which the first lies at `column` of its row. */
static void copy_range(const execution *e, unsigned bits, char *to, rows_at target,
                       const char *from, rows_at source, size_t column, size_t count) {
    const size_t length = e->shape->row_length;
    if (column != 0) {
        const size_t head = min_size(length - column, count);
        exactq_copy_elements(to, target.index, from, source.index, head, bits);
        if (head == count)
            return;
        target.index += target.stride - column;
        source.index += source.stride - column;
        count -= head;
    }
    const size_t rows = count / length;
    e->pipeline->kernels->copy_rows(
        &(row_copy){to + bytes_of(target.index, bits), from + bytes_of(source.index, bits),
                    bytes_of(target.stride, bits), bytes_of(source.stride, bits),
                    bytes_of(length, bits), rows});
    if (count != rows * length)
        exactq_copy_elements(to, target.index + rows * target.stride, from,
                             source.index + rows * source.stride, count - rows * length, bits);
}

/* The elements that go through the buffer at once, as input and output. That is a whole number of
 * the kernels' units, and of rows too if it can be. */
static size_t buffered_count(const execution *e) {
    const pipeline *p = e->pipeline;
    const size_t room = (size_t)8 * BUFFER_BYTES / (p->in_bits + p->out_bits) & ~(unit_of(p) - 1);
    size_t both = e->shape->row_length;
    while (both <= room && (both & (unit_of(p) - 1)) != 0)
        both *= 2;
    return both <= room ? room - room % both : room;
}

__attribute__((noinline)) static void run_buffered(const execution *e, const table_position *start,
                                                   size_t origin, span range) {
    _Alignas(TABLE_ALIGNMENT) char x[BUFFER_BYTES];
    const geometry *shape = e->shape;
    const pipeline *p = e->pipeline;
    const size_t room = buffered_count(e);
    char *const y = x + bytes_of(room, p->in_bits);
    for (size_t first = range.begin - range.begin % room; range.begin < range.end; first += room) {
        const span part = {range.begin, min_size(first + room, range.end)};
        const size_t count = part.end - part.begin;
        const size_t row = part.begin / shape->row_length;
        const size_t column = part.begin % shape->row_length;
        const rows_at buffer = {part.begin - first, shape->row_length};
        if (shape->x_stride != 0)
            copy_range(e, p->in_bits, x, buffer, e->x,
                       (rows_at){row * shape->x_stride + column, shape->x_stride}, column, count);
        run_dense(e, shape->x_stride != 0 ? x : e->x + bytes_of(first, p->in_bits),
                  shape->y_stride != 0 ? y : e->y + bytes_of(first, p->out_bits), first, start,
                  origin, part);
        if (shape->y_stride != 0)
            copy_range(e, p->out_bits, e->y,
                       (rows_at){row * shape->y_stride + column, shape->y_stride}, y, buffer,
                       column, count);
        range.begin = part.end;
    }
}

void exactq_execute_strided(const execution *e, const table_position *start, size_t origin,
                            span range) {
    const size_t length = e->shape->row_length;
    if (length >= LONG_ROW &&
        is_whole_bytes(length, min_size(e->pipeline->in_bits, e->pipeline->out_bits)))
        run_row_by_row(e, start, origin, range);
    else
        run_buffered(e, start, origin, range);
}

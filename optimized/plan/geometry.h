/* Every layout, reduced to one form. */
#ifndef EXACTQ_PLAN_GEOMETRY_H
#define EXACTQ_PLAN_GEOMETRY_H

#include "exactq/exactq.h"

/* Along a line, each parameter set serves `run` elements, and a line takes `period` sets. The last
 * run of a line may be cut short. A group is up to `lines` lines that take the same sets.
 *
 * Without blocks there is one group. The shape 2 x 3 x 4 along axis 1 has 2 lines of 12 elements,
 * with a period of 3 and a run of 4. Its elements take these sets:
 *
 *     0 0 0 0 1 1 1 1 2 2 2 2
 *     0 0 0 0 1 1 1 1 2 2 2 2
 *
 * With blocks, a slab is the `depth` lines along the blocked axis, and no group crosses from one
 * slab into the next. The same shape with blocks of 2 along axis 1 has 2 slabs of 3 lines of 4
 * elements. Each slab has a group of 2 lines and a group of 1, with a period of 4 and a run of 1:
 *
 *     slab 0   group 0    0  1  2  3        slab 1   group 2    8  9 10 11
 *                         0  1  2  3                            8  9 10 11
 *              group 1    4  5  6  7                 group 3   12 13 14 15
 */
typedef struct geometry {
    size_t elements;
    size_t param_count;
    size_t groups, groups_per_slab;
    size_t depth, lines;
    size_t line_length;
    size_t period, run;
    /* A row is the last dimension. A stride is 0 where its buffer is dense. */
    size_t row_length, x_stride, y_stride;
} geometry;

typedef struct span {
    size_t begin, end;
} span;

/* Checks the shape, the strides, the layout and the parameter count. An empty tensor has no groups.
 */
exactq_status exactq_find_geometry(const exactq_desc *desc, geometry *shape);

/* For a binary op whose geometry has been found. Checks `w_shape`, and counts its elements. */
exactq_status exactq_count_w(const exactq_desc *desc, size_t *w_elements);

span exactq_group_span(const geometry *shape, size_t group);
size_t exactq_group_at(const geometry *shape, size_t element);

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

/* SIZE_MAX if it overflows, and 0 if any factor is. */
static inline size_t product_of(const size_t *factors, size_t count) {
    size_t product = 1;
    for (size_t i = 0; i < count; i++) {
        if (__builtin_mul_overflow(product, factors[i], &product))
            product = SIZE_MAX;
    }
    return product;
}

/* Rounds up, and cannot overflow. */
static inline size_t divide_up(size_t a, size_t b) {
    return a / b + (a % b != 0);
}

static inline bool has_padding(const geometry *shape) {
    return (shape->x_stride | shape->y_stride) != 0;
}

/* Where an element lies in a buffer with this stride, or in a dense one if that is 0. */
static inline size_t place_of(const geometry *shape, size_t stride, size_t element) {
    return stride == 0 ? element
                       : element / shape->row_length * stride + element % shape->row_length;
}

static inline bool is_whole_bytes(size_t count, size_t bits) {
    return count * bits % 8 == 0;
}

static inline size_t bytes_of(size_t count, unsigned bits) {
    return count / 8 * bits + (count % 8 * bits + 7) / 8;
}

#endif

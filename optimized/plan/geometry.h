/* Every layout, reduced to one form. */
#ifndef EXACTQ_PLAN_GEOMETRY_H
#define EXACTQ_PLAN_GEOMETRY_H

#include "exactq/exactq.h"

/* Along a row, each parameter set serves `run` elements, and a row takes `period` sets. The last
 * run of a row may be cut short. A group is up to `rows` rows that take the same sets.
 *
 * Without blocks there is one group. The shape 2 x 3 x 4 along axis 1 has 2 rows of 12 elements,
 * with a period of 3 and a run of 4. Its elements take these sets:
 *
 *     0 0 0 0 1 1 1 1 2 2 2 2
 *     0 0 0 0 1 1 1 1 2 2 2 2
 *
 * With blocks, a slab is the `depth` rows along the blocked axis, and no group crosses from one
 * slab into the next. The same shape with blocks of 2 along axis 1 has 2 slabs of 3 rows of 4
 * elements. Each slab has a group of 2 rows and a group of 1, with a period of 4 and a run of 1:
 *
 *     slab 0   group 0    0  1  2  3        slab 1   group 2    8  9 10 11
 *                         0  1  2  3                            8  9 10 11
 *              group 1    4  5  6  7                 group 3   12 13 14 15
 */
typedef struct geometry {
    size_t elements;
    size_t param_count;
    size_t groups, groups_per_slab;
    size_t depth, rows;
    size_t row_length;
    size_t period, run;
} geometry;

typedef struct span {
    size_t begin, end;
} span;

/* Checks the shape, the layout and the parameter count. An empty tensor has no groups. */
exactq_status exactq_find_geometry(const exactq_desc *desc, geometry *shape);

span exactq_group_span(const geometry *shape, size_t group);
size_t exactq_group_at(const geometry *shape, size_t element);

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Rounds up, and cannot overflow. */
static inline size_t divide_up(size_t a, size_t b) {
    return a / b + (a % b != 0);
}

static inline size_t bytes_of(size_t count, unsigned bits) {
    return count / 8 * bits + (count % 8 * bits + 7) / 8;
}

#endif

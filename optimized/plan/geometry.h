/* Every layout, reduced to one form. */
#ifndef EXACTQ_PLAN_GEOMETRY_H
#define EXACTQ_PLAN_GEOMETRY_H

#include "exactq/exactq.h"

/* The tensor is a stack of slabs, each of `depth` rows. A group is up to `rows` rows of one slab,
 * and has `period` parameter sets of its own. Along each of its rows, one set serves `run`
 * elements; the last may be cut short by the row's end. Only blocks make more than one group. */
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

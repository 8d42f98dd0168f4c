/* Copies of a call in another shape. Each element keeps its parameters; where several come to
 * share one set, it is that of the element `focus`, or else of the last of them. */
#ifndef ORACLE_CHECK_RESHAPE_H
#define ORACLE_CHECK_RESHAPE_H

#include "case/case.h"

/* The same elements, in the shape, layout, axis and block of `pattern`. */
ref_call reshape_like(const ref_call *call, const ref_call *pattern, size_t focus);

/* Without the `length` positions from `begin` on along one dimension. */
ref_call reshape_cut(const ref_call *call, size_t dimension, size_t begin, size_t length,
                     size_t focus);

/* A per-tensor vector of `count` copies of the element `focus`. */
ref_call reshape_copies(const ref_call *call, size_t focus, size_t count);

/* The position of an element along one dimension. */
size_t coordinate_of(const ref_call *call, size_t element, size_t dimension);

#endif

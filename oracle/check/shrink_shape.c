/* Fewer elements, fewer dimensions and a plainer layout. */
#include "check/reshape.h"
#include "check/shrinker.h"

#include <string.h>

enum { COSTLY_CASE = 1024 }; /* elements */

static bool try_pattern(shrinker *self, const ref_call *pattern) {
    return shrinker_try(self, reshape_like(&self->best->call, pattern, trial_focus(self->best)));
}

static bool try_per_tensor(shrinker *self) {
    ref_call pattern = self->best->call;
    if (pattern.layout == REF_PER_TENSOR)
        return false;
    pattern.layout = REF_PER_TENSOR;
    pattern.axis = 0;
    pattern.block = 0;
    return try_pattern(self, &pattern);
}

static bool try_plain_axis(shrinker *self) {
    ref_call pattern = self->best->call;
    if (pattern.layout == REF_PER_TENSOR || (pattern.layout == REF_PER_AXIS && pattern.axis >= 0))
        return false;
    pattern.axis = (int)ref_axis_of(&pattern);
    pattern.layout = REF_PER_AXIS;
    return try_pattern(self, &pattern);
}

static bool try_smaller_block(shrinker *self) {
    ref_call pattern = self->best->call;
    const size_t block = pattern.block;
    const size_t smaller[] = {0, 1, 2, block / 2, block - 1};
    for (size_t i = 0; i < sizeof smaller / sizeof *smaller; i++) {
        pattern.block = smaller[i];
        if (pattern.block < block && try_pattern(self, &pattern))
            return true;
    }
    return false;
}

/* Joins a dimension with the next. The channel axis joins only one of size 1. */
static bool try_joining(shrinker *self, size_t first) {
    ref_call pattern = self->best->call;
    size_t *shape = pattern.shape;
    if (pattern.layout == REF_PER_AXIS) {
        const size_t axis = ref_axis_of(&pattern);
        if ((axis == first && shape[first + 1] != 1) || (axis == first + 1 && shape[first] != 1))
            return false;
        if (pattern.axis >= 0)
            pattern.axis -= axis > first;
        else
            pattern.axis += axis <= first;
    } else if (pattern.layout != REF_PER_TENSOR) {
        return false;
    }
    shape[first + 1] *= shape[first];
    memmove(shape + first, shape + first + 1, (pattern.rank - first - 1) * sizeof *shape);
    shape[--pattern.rank] = 0;
    return try_pattern(self, &pattern);
}

static bool try_plainer_layout(shrinker *self) {
    if (try_per_tensor(self) || try_plain_axis(self) || try_smaller_block(self))
        return true;
    for (size_t first = 0; first + 1 < self->best->call.rank; first++)
        if (try_joining(self, first))
            return true;
    return false;
}

static size_t focus_along(const shrinker *self, size_t dimension) {
    return coordinate_of(&self->best->call, trial_focus(self->best), dimension);
}

/* Keeps `length` positions from `begin` on, if they exist. */
static bool try_window(shrinker *self, size_t dimension, size_t begin, size_t length) {
    const ref_call *call = &self->best->call;
    const size_t size = call->shape[dimension];
    if (begin > size - length)
        return false;
    ref_call front = reshape_cut(call, dimension, begin + length, size - begin - length, SIZE_MAX);
    const ref_call window = reshape_cut(&front, dimension, 0, begin, SIZE_MAX);
    call_free(&front);
    return shrinker_try(self, window);
}

/* Every small length, since a fault may show at 9 and 17 and not between. */
static bool try_small_windows(shrinker *self, size_t dimension) {
    const size_t size = self->best->call.shape[dimension];
    const size_t focus = focus_along(self, dimension);
    for (size_t length = 1; length < size && length <= SMALL_CASE && !self->stopped; length++) {
        const size_t ending_at_focus = focus + 1 > length ? focus + 1 - length : 0;
        if (try_window(self, dimension, ending_at_focus, length) ||
            (ending_at_focus != focus && try_window(self, dimension, focus, length)))
            return true;
    }
    return false;
}

static bool try_cut(shrinker *self, size_t dimension, size_t begin, size_t length) {
    const ref_call *call = &self->best->call;
    return !self->stopped && begin <= call->shape[dimension] - length &&
           shrinker_try(self, reshape_cut(call, dimension, begin, length, trial_focus(self->best)));
}

static bool try_cutting_end(shrinker *self, size_t dimension, size_t length) {
    const size_t size = self->best->call.shape[dimension];
    return length > 0 && length < size && try_cut(self, dimension, size - length, length);
}

/* Cuts at the start and beside the focus, and everywhere if the places are few. */
static bool try_cutting_within(shrinker *self, size_t dimension, size_t length) {
    const size_t size = self->best->call.shape[dimension];
    const size_t focus = focus_along(self, dimension);
    if (length >= size)
        return false;
    if (try_cut(self, dimension, 0, length))
        return true;
    if (ref_element_count(&self->best->call) > COSTLY_CASE)
        return false;
    if (try_cut(self, dimension, focus + 1, length) ||
        (focus > length && try_cut(self, dimension, focus - length, length)))
        return true;
    for (size_t begin = length; size / length <= SMALL_CASE && begin < size; begin += length)
        if (try_cut(self, dimension, begin, length))
            return true;
    return false;
}

/* Cutting powers of two keeps what is left at its place in a vector. */
static bool cut_powers_of_two(shrinker *self, size_t dimension,
                              bool (*try_cutting)(shrinker *, size_t, size_t)) {
    bool progress = false;
    size_t length = 1;
    while (2 * length < self->best->call.shape[dimension])
        length *= 2;
    for (; length > 0; length /= 2)
        progress |= try_cutting(self, dimension, length);
    return progress;
}

static bool shrink_dimension(shrinker *self, size_t dimension) {
    bool progress = try_small_windows(self, dimension);
    const size_t past_focus = self->best->call.shape[dimension] - focus_along(self, dimension) - 1;
    progress |= try_cutting_end(self, dimension, past_focus);
    progress |= cut_powers_of_two(self, dimension, try_cutting_end);
    progress |= cut_powers_of_two(self, dimension, try_cutting_within);
    return progress;
}

static bool shrink_once(shrinker *self) {
    bool progress = false;
    while (try_plainer_layout(self))
        progress = true;
    for (size_t dimension = 0; dimension < self->best->call.rank; dimension++)
        progress |= shrink_dimension(self, dimension);
    return progress;
}

bool shrink_shape(shrinker *self) {
    bool progress = false;
    while (op_takes_tensor(self->best->call.op) && shrink_once(self))
        progress = true;
    return progress;
}

/* Fewer elements, fewer dimensions and a plainer layout. */
#include "check/shrink.h"

#include <string.h>

enum { COSTLY_CASE = 1024 }; /* elements */

/* Of every `period` elements, the `length` from `start` on. */
typedef struct gap {
    size_t period, start, length;
} gap;

/* Copies the elements outside the gap into the shape and layout of `pattern`. Where several come to
 * share a channel, its parameters are those of the element `focus`, or else of the last of them. */
static ref_call gather(const ref_call *call, const ref_call *pattern, gap left_out, size_t focus) {
    ref_call copy = call_like(pattern);
    size_t focus_went_to = SIZE_MAX;
    for (size_t source = 0, index = 0; source < call->x.count; source++) {
        const size_t place = source % left_out.period;
        if (place >= left_out.start && place < left_out.start + left_out.length)
            continue;
        if (source == focus)
            focus_went_to = index;
        call_copy_element(&copy, index++, call, source);
    }
    if (focus_went_to != SIZE_MAX)
        call_copy_element(&copy, focus_went_to, call, focus);
    return copy;
}

static size_t stride_of(const ref_call *call, size_t dimension) {
    size_t stride = 1;
    for (size_t i = dimension + 1; i < call->shape.rank; i++)
        stride *= call->shape.dims[i];
    return stride;
}

/* A copy without the `length` positions from `begin` on along one dimension. */
static ref_call cut(const ref_call *call, size_t dimension, size_t begin, size_t length,
                    size_t focus) {
    const size_t stride = stride_of(call, dimension), size = call->shape.dims[dimension];
    ref_call pattern = *call;
    pattern.shape.dims[dimension] -= length;
    return gather(call, &pattern, (gap){size * stride, begin * stride, length * stride}, focus);
}

static bool try_pattern(shrinker *self, const ref_call *pattern) {
    const trial *best = self->best;
    return shrinker_try(self, gather(&best->call, pattern, (gap){.period = 1}, trial_focus(best)));
}

static bool try_layout(shrinker *self, ref_layout layout, int axis, size_t block) {
    ref_call pattern = self->best->call;
    pattern.layout = layout;
    pattern.axis = axis;
    pattern.block = block;
    return try_pattern(self, &pattern);
}

/* No axis, an axis that is counted from the front, or smaller blocks. */
static bool try_plainer_axis(shrinker *self) {
    const ref_call *call = &self->best->call;
    if (call->layout == REF_PER_TENSOR)
        return false;
    const size_t block = call->block;
    const bool is_plain = call->layout == REF_PER_AXIS && call->axis >= 0;
    if (try_layout(self, REF_PER_TENSOR, 0, 0) ||
        (!is_plain && try_layout(self, REF_PER_AXIS, (int)ref_axis_of(call), block)))
        return true;
    const size_t smaller[] = {0, 1, 2, block / 2, block - 1};
    for (size_t i = 0; i < sizeof smaller / sizeof *smaller; i++)
        if (smaller[i] < block && try_layout(self, REF_PER_AXIS, call->axis, smaller[i]))
            return true;
    return false;
}

/* Joins a dimension with the next. The channel axis joins only one of size 1. */
static bool try_joining(shrinker *self, size_t first) {
    ref_call pattern = self->best->call;
    size_t *shape = pattern.shape.dims;
    if (first + 1 >= pattern.shape.rank || ref_is_given(&pattern, REF_LAYOUT))
        return false;
    if (pattern.layout == REF_PER_AXIS) {
        const size_t axis = ref_axis_of(&pattern);
        if ((axis == first && shape[first + 1] != 1) || (axis == first + 1 && shape[first] != 1))
            return false;
        if (pattern.axis >= 0)
            pattern.axis -= axis > first;
        else
            pattern.axis += axis <= first;
    }
    shape[first + 1] *= shape[first];
    memmove(shape + first, shape + first + 1, (pattern.shape.rank - first - 1) * sizeof *shape);
    shape[--pattern.shape.rank] = 0;
    return try_pattern(self, &pattern);
}

static size_t focus_along(const shrinker *self, size_t dimension) {
    const ref_call *call = &self->best->call;
    if (call->x.count == 0)
        return 0;
    return trial_focus(self->best) / stride_of(call, dimension) % call->shape.dims[dimension];
}

/* Keeps `length` positions from `begin` on, if they exist. */
static bool try_window(shrinker *self, size_t dimension, size_t begin, size_t length) {
    const ref_call *call = &self->best->call;
    const size_t size = call->shape.dims[dimension];
    if (begin > size - length)
        return false;
    ref_call front = cut(call, dimension, begin + length, size - begin - length, SIZE_MAX);
    const ref_call window = cut(&front, dimension, 0, begin, SIZE_MAX);
    call_free(&front);
    return shrinker_try(self, window);
}

/* Every small length, since a fault may show at 9 and 17 and not between. */
static bool try_small_windows(shrinker *self, size_t dimension) {
    const size_t size = self->best->call.shape.dims[dimension];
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
    return !self->stopped && begin <= call->shape.dims[dimension] - length &&
           shrinker_try(self, cut(call, dimension, begin, length, trial_focus(self->best)));
}

static bool try_cutting_end(shrinker *self, size_t dimension, size_t length) {
    const size_t size = self->best->call.shape.dims[dimension];
    return length > 0 && length < size && try_cut(self, dimension, size - length, length);
}

/* Cuts at the start and beside the focus, and everywhere if the places are few. */
static bool try_cutting_within(shrinker *self, size_t dimension, size_t length) {
    const size_t size = self->best->call.shape.dims[dimension];
    const size_t focus = focus_along(self, dimension);
    if (length >= size)
        return false;
    if (try_cut(self, dimension, 0, length))
        return true;
    if (self->best->call.x.count > COSTLY_CASE)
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
    while (2 * length < self->best->call.shape.dims[dimension])
        length *= 2;
    for (; length > 0; length /= 2)
        progress |= try_cutting(self, dimension, length);
    return progress;
}

static bool shrink_dimension(shrinker *self, size_t dimension) {
    bool progress = try_small_windows(self, dimension);
    const size_t past_focus =
        self->best->call.shape.dims[dimension] - focus_along(self, dimension) - 1;
    progress |= try_cutting_end(self, dimension, past_focus);
    progress |= cut_powers_of_two(self, dimension, try_cutting_end);
    progress |= cut_powers_of_two(self, dimension, try_cutting_within);
    return progress;
}

bool shrink_shape(shrinker *self) {
    for (int round = 0;; round++) {
        bool progress = false;
        while (try_plainer_axis(self))
            progress = true;
        for (size_t first = 0; first + 1 < self->best->call.shape.rank; first++)
            while (try_joining(self, first))
                progress = true;
        for (size_t dimension = 0; dimension < self->best->call.shape.rank; dimension++)
            progress |= shrink_dimension(self, dimension);
        if (!progress)
            return round > 0;
    }
}

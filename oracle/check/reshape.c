#include "check/reshape.h"

static size_t stride_of(const ref_call *call, size_t dimension) {
    size_t stride = 1;
    for (size_t i = dimension + 1; i < call->rank; i++)
        stride *= call->shape[i];
    return stride;
}

size_t coordinate_of(const ref_call *call, size_t element, size_t dimension) {
    if (ref_element_count(call) == 0)
        return 0;
    return element / stride_of(call, dimension) % call->shape[dimension];
}

static ref_call allocated_like(const ref_call *call, const ref_call *pattern) {
    ref_call copy = *pattern;
    call_allocate(&copy);
    /* In an empty tensor no element brings its parameters along. */
    for (size_t i = 0; call->param_count && i < copy.param_count; i++)
        copy.params[i] = call->params[i % call->param_count];
    return copy;
}

static void copy_element(ref_call *to, size_t index, const ref_call *from, size_t source) {
    ref_store_bits(to->in, to->x, index, ref_load_bits(from->in, from->x, source));
    if (from->param_count)
        to->params[ref_channel_of(to, index)] = from->params[ref_channel_of(from, source)];
}

/* Of every `period` elements, leaves out `gap` from `start` on. */
static ref_call gather(const ref_call *call, const ref_call *pattern, size_t period, size_t start,
                       size_t gap, size_t focus) {
    ref_call copy = allocated_like(call, pattern);
    const size_t count = ref_element_count(call);
    size_t focus_went_to = SIZE_MAX;
    for (size_t source = 0, index = 0; source < count; source++) {
        if (source % period >= start && source % period < start + gap)
            continue;
        if (source == focus)
            focus_went_to = index;
        copy_element(&copy, index++, call, source);
    }
    if (focus_went_to != SIZE_MAX)
        copy_element(&copy, focus_went_to, call, focus);
    return copy;
}

ref_call reshape_like(const ref_call *call, const ref_call *pattern, size_t focus) {
    return gather(call, pattern, 1, 0, 0, focus);
}

ref_call reshape_cut(const ref_call *call, size_t dimension, size_t begin, size_t length,
                     size_t focus) {
    const size_t stride = stride_of(call, dimension);
    ref_call pattern = *call;
    pattern.shape[dimension] -= length;
    return gather(call, &pattern, call->shape[dimension] * stride, begin * stride, length * stride,
                  focus);
}

ref_call reshape_copies(const ref_call *call, size_t focus, size_t count) {
    ref_call pattern = *call;
    pattern.rank = 1;
    pattern.shape[0] = count;
    pattern.layout = REF_PER_TENSOR;
    pattern.axis = 0;
    pattern.block = 0;
    ref_call copy = allocated_like(call, &pattern);
    for (size_t i = 0; i < count; i++)
        copy_element(&copy, i, call, focus);
    return copy;
}

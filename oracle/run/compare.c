#include "run/compare.h"

#include "check/explain.h"
#include "generate/generate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_EXPLAINED = 3 };

bool comparison_fits(const comparison *state, const ref_call *whole, message *error) {
    const npy_reader *theirs = &state->theirs;
    const bool same_shape = theirs->rank == whole->rank &&
                            memcmp(theirs->shape, whole->shape, whole->rank * sizeof(size_t)) == 0;
    return same_shape || (theirs->rank == 1 && theirs->count == ref_element_count(whole)) ||
           message_fail(error, "%s: its shape is not that of the input", theirs->name);
}

static bool judges(const comparison *state, const ref_call *piece, size_t index) {
    return state->everywhere ||
           domain_has_element(piece, &piece->params[ref_channel_of(piece, index)],
                              ref_load(piece->in, piece->x, index));
}

static void record(comparison *state, const ref_call *whole, const ref_call *piece, size_t begin,
                   size_t index, double actual) {
    if (state->differing == 0)
        state->first = begin + index;
    if (state->differing++ >= MAX_EXPLAINED)
        return;
    explain_element(state->out, whole, begin + index, &piece->params[ref_channel_of(piece, index)],
                    ref_load(piece->in, piece->x, index), actual);
    fputc('\n', state->out);
}

bool comparison_add(comparison *state, const ref_call *whole, const ref_call *piece, const void *y,
                    message *error) {
    const ref_type type = piece->out;
    const size_t begin = state->theirs.position;
    const size_t count = ref_element_count(piece);
    void *actual = allocate(ref_bytes(type, count), 1);
    /* Rounding their values could hide a difference. */
    const bool valid = npy_read(&state->theirs, type, actual, count, error) &&
                       (state->theirs.rounded == 0 ||
                        message_fail(error, "%s: holds values that are not of the output type, %s",
                                     state->theirs.name, ref_type_of(type)->name));
    for (size_t i = 0; valid && i < count; i++) {
        state->judged_any = state->judged_any || judges(state, piece, i);
        if (ref_load_bits(type, y, i) == ref_load_bits(type, actual, i) ||
            (isnan(ref_load(type, y, i)) && isnan(ref_load(type, actual, i))))
            continue;
        if (judges(state, piece, i))
            record(state, whole, piece, begin, i, ref_load(type, actual, i));
        else
            state->excused++;
    }
    free(actual);
    return valid;
}

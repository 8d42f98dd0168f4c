#include "run/compare.h"

#include "check/explain.h"
#include "check/quantities.h"
#include "generate/generate.h"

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
    double *actual = allocate(count, sizeof *actual);
    const bool valid = npy_read_answers(&state->theirs, type, actual, count, error);
    for (size_t i = 0; valid && i < count; i++) {
        state->judged_any = state->judged_any || judges(state, piece, i);
        const bool agrees = same_value(ref_load(type, y, i), actual[i]);
        if (!agrees && !judges(state, piece, i))
            state->excused++;
        else if (!agrees)
            record(state, whole, piece, begin, i, actual[i]);
    }
    free(actual);
    return valid;
}

bool too_few_judged(size_t judged, size_t count) {
    return judged == 0 || judged * 10 < count;
}

bool comparison_is_conclusive(const comparison *state, const ref_call *whole, message *error) {
    const size_t count = state->theirs.count;
    if (count == 0)
        return message_fail(error, "nothing was compared: the tensors are empty");
    if (state->differing > 0 || state->excused == 0 ||
        (state->judged_any && !too_few_judged(count - state->excused, count)))
        return true;
    return message_fail(error,
                        "%snothing was compared: %zu of %zu elements differ outside the domain of "
                        "%s; add --everywhere",
                        state->judged_any ? "next to " : "", state->excused, count,
                        ref_dialect_name(whole->dialect));
}

/* Holds someone's output file to the right result. */
#include "check/explain.h"
#include "run/run.h"

#include <stdlib.h>

enum { MAX_EXPLAINED = 3 };

bool comparison_add(tensor_run *run, const ref_call *piece, const void *y) {
    const size_t begin = run->theirs.position, count = piece->x.count;
    double *actual = allocate(count, sizeof *actual);
    const bool valid = npy_read_answers(&run->theirs, piece->out, actual, count, &run->error);
    for (size_t i = 0; valid && i < count; i++) {
        const double ours = ref_load(piece->out, y, i);
        bool agrees = same_value(ours, actual[i]);
        if (agrees && run->judged_any)
            continue;
        const ref_terms terms = ref_element_terms(piece, i);
        if (!run->runner->third_party)
            agrees = element_agrees(piece, &terms, ours, actual[i]);
        const bool is_judged = run->everywhere || ref_element_in_domain(piece, &terms);
        run->judged_any = run->judged_any || is_judged;
        run->excused += !agrees && !is_judged;
        if (agrees || !is_judged || ++run->differing > MAX_EXPLAINED)
            continue;
        if (run->differing == 1)
            run->first_differing = begin + i;
        explain_element(run->notes, &run->call, begin + i, &terms, actual[i]);
        fputc('\n', run->notes);
    }
    free(actual);
    return valid;
}

bool too_few_judged(size_t judged, size_t count) {
    return judged == 0 || judged * 10 < count;
}

bool comparison_is_conclusive(tensor_run *run) {
    const size_t count = run->theirs.count;
    if (count == 0)
        return message_fail(&run->error, "nothing was compared: the tensors are empty");
    if (run->differing > 0 || run->excused == 0 ||
        (run->judged_any && !too_few_judged(count - run->excused, count)))
        return true;
    return message_fail(&run->error,
                        "%snothing was compared: %zu of %zu elements differ outside the domain of "
                        "%s; add --everywhere",
                        run->judged_any ? "next to " : "", run->excused, count,
                        dialect_name(run->call.variant));
}

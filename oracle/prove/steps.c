#include "prove/steps.h"

#include "case/case.h"

#include <stdlib.h>
#include <string.h>

uint32_t reference_output(const ref_call *call, uint32_t key) {
    uint64_t storage = 0;
    const double x = key_value(call->in, key);
    ref_store(call->out, &storage, 0, ref_element(call, call->params, x, NULL));
    return (uint32_t)ref_load_bits(call->out, &storage, 0);
}

/* Adds keys up to `last`, to the last step if that has the same output. */
static void extend(step_list *list, uint32_t last, uint32_t output) {
    const size_t count = list->count;
    if (count > 0 && list->steps[count - 1].output == output) {
        list->steps[count - 1].last = last;
        return;
    }
    if ((count & (count - 1)) == 0) {
        step *larger = allocate(2 * count + 1, sizeof *larger);
        if (count > 0)
            memcpy(larger, list->steps, count * sizeof *larger);
        free(list->steps);
        list->steps = larger;
    }
    list->steps[list->count++] = (step){last, output};
}

/* Steps are nearly even, so each search starts one step's width on and widens from there. */
static void bisect(key_function *function, const ref_call *call, key_range piece, step_list *list) {
    const uint32_t final_output = function(call, piece.last);
    uint32_t output = function(call, piece.first);
    int64_t start = piece.first;
    int64_t width = 0;
    while (output != final_output) {
        int64_t inside = start;
        int64_t beyond = piece.last;
        uint32_t next_output = final_output;
        int64_t probe = start + width;
        for (int64_t reach = 1; beyond - inside > 1; reach *= reach < UINT32_MAX ? 2 : 1) {
            if (probe <= inside || probe >= beyond)
                probe = inside + (beyond - inside) / 2;
            const uint32_t found = function(call, (uint32_t)probe);
            if (found == output) {
                inside = probe;
                probe += reach;
            } else {
                beyond = probe;
                next_output = found;
                probe -= reach;
            }
        }
        extend(list, (uint32_t)inside, output);
        width = beyond - start;
        start = beyond;
        output = next_output;
    }
    extend(list, piece.last, output);
}

step_list find_steps(key_function *function, const ref_call *call, key_range piece) {
    step_list list = {0};
    if (is_wide(call->in)) {
        bisect(function, call, piece, &list);
        return list;
    }
    for (uint32_t key = piece.first; key <= piece.last; key++)
        extend(&list, key, function(call, key));
    return list;
}

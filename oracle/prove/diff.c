#include "prove/diff.h"

#include "prove/steps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double gap_between(ref_type out, uint32_t a, uint32_t b) {
    if (out == REF_I32) /* there may be billions of these */
        return fabs((double)(int32_t)a - (int32_t)b);
    const double gap = fabs(bits_value(out, a) - bits_value(out, b));
    return isnan(gap) ? INFINITY : gap;
}

static void diff_plateaus(const ref_call calls[2], key_range piece, tally *part,
                          set_result *found) {
    const plateau_list ours = find_plateaus(reference_output, &calls[0], piece);
    const plateau_list theirs = find_plateaus(reference_output, &calls[1], piece);
    const plateau *a = ours.items;
    const plateau *b = theirs.items;
    for (uint64_t first = piece.first; first <= piece.last;) {
        const key_range shared = {(uint32_t)first, a->last < b->last ? a->last : b->last};
        if (a->output != b->output) {
            tally_differing(part, shared);
            set_result_add_gap(found, gap_between(calls->out, a->output, b->output), shared.first);
        }
        a += a->last == shared.last;
        b += b->last == shared.last;
        first = (uint64_t)shared.last + 1;
    }
    free(ours.items);
    free(theirs.items);
}

static void diff_models(const ref_call calls[2], key_range piece, tally *part, set_result *found) {
    const exact_model ours = model_of(&calls[0]);
    const exact_model theirs = model_of(&calls[1]);
    const uint32_t flip = piece.first ^ key_bits(calls->in, piece.first);
    uint32_t inputs[SWEEP_BATCH];
    uint32_t a[SWEEP_BATCH];
    uint32_t b[SWEEP_BATCH];
    for (uint64_t first = piece.first; first <= piece.last; first += SWEEP_BATCH) {
        const uint64_t left = piece.last - first + 1;
        const size_t count = left < SWEEP_BATCH ? (size_t)left : SWEEP_BATCH;
        for (size_t i = 0; i < count; i++)
            inputs[i] = (uint32_t)(first + i) ^ flip;
        exact_outputs(&ours, inputs, count, a);
        exact_outputs(&theirs, inputs, count, b);
        if (memcmp(a, b, count * sizeof *a) == 0)
            continue;
        for (size_t i = 0; i < count; i++) {
            const uint32_t key = inputs[i] ^ flip;
            if (a[i] != b[i]) {
                tally_differing(part, (key_range){key, key});
                set_result_add_gap(found, gap_between(calls->out, a[i], b[i]), key);
            }
        }
    }
}

void diff_range(const ref_call *call, ref_dialect against, key_range keys, set_result *found) {
    ref_call calls[2] = {*call, *call};
    calls[1].dialect = against;
    key_range pieces[MAX_PIECES];
    const size_t count = cut_into_pieces(call, keys, pieces);
    for (size_t i = 0; i < count; i++) {
        tally part = {.inputs = range_size(pieces[i]), .capacity = found->judged.capacity};
        part.ranges = allocate(part.capacity, sizeof *part.ranges);
        (needs_model(call) ? diff_models : diff_plateaus)(calls, pieces[i], &part, found);
        set_result_add_piece(found, call->in, pieces[i], &part);
        free(part.ranges);
    }
}

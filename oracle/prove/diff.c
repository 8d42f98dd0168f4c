/* Where two dialects differ, without running any kernel. */
#include "prove/scan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double gap_between(ref_type out, uint32_t a, uint32_t b) {
    if (out == REF_I32) /* there may be billions of these */
        return fabs((double)(int32_t)a - (int32_t)b);
    const double gap = fabs(bits_value(out, a) - bits_value(out, b));
    return isnan(gap) ? INFINITY : gap;
}

static void diff_plateaus(const parameter_set *set, const parameter_set *other, key_range piece,
                          tally *part, set_result *found) {
    const plateau_list ours = find_plateaus(reference_output, set, piece);
    const plateau_list theirs = find_plateaus(reference_output, other, piece);
    const plateau *a = ours.items, *b = theirs.items;
    for (uint64_t first = piece.first; first <= piece.last;) {
        const key_range shared = {(uint32_t)first, a->last < b->last ? a->last : b->last};
        if (a->output != b->output) {
            tally_differing(part, shared);
            set_result_add_gap(found, gap_between(set->call.out, a->output, b->output),
                               shared.first);
        }
        a += a->last == shared.last;
        b += b->last == shared.last;
        first = (uint64_t)shared.last + 1;
    }
    free(ours.items);
    free(theirs.items);
}

static void diff_models(const parameter_set *set, const parameter_set *other, key_range piece,
                        tally *part, set_result *found) {
    const uint32_t flip = piece.first ^ key_bits(set->call.in, piece.first);
    uint32_t inputs[SWEEP_BATCH], a[SWEEP_BATCH], b[SWEEP_BATCH];
    for (uint64_t first = piece.first; first <= piece.last; first += SWEEP_BATCH) {
        const uint64_t left = piece.last - first + 1;
        const size_t count = left < SWEEP_BATCH ? (size_t)left : SWEEP_BATCH;
        for (size_t i = 0; i < count; i++)
            inputs[i] = (uint32_t)(first + i) ^ flip;
        exact_outputs(&set->model, inputs, count, a);
        exact_outputs(&other->model, inputs, count, b);
        if (memcmp(a, b, count * sizeof *a) == 0)
            continue;
        for (size_t i = 0; i < count; i++) {
            const uint32_t key = inputs[i] ^ flip;
            if (a[i] != b[i]) {
                tally_differing(part, (key_range){key, key});
                set_result_add_gap(found, gap_between(set->call.out, a[i], b[i]), key);
            }
        }
    }
}

void diff_range(const parameter_set *set, const parameter_set *other, key_range keys,
                set_result *found) {
    key_range pieces[MAX_PIECES];
    const size_t count = cut_into_pieces(set, keys, pieces);
    for (size_t i = 0; i < count; i++) {
        tally part = {.inputs = range_size(pieces[i]), .capacity = found->judged.capacity};
        part.ranges = allocate(part.capacity, sizeof *part.ranges);
        (needs_model(set) ? diff_models : diff_plateaus)(set, other, pieces[i], &part, found);
        set_result_add_piece(found, set, pieces[i], &part);
        free(part.ranges);
    }
}

/* One tensor that tells dialects apart, for a kernel whose parameters and shape are given. */
#include "check/identify/identify.h"

#include <stdlib.h>

enum { DRAFT_ELEMENTS = 60000, RECIPE_DRAFT_ELEMENTS = 12000, WITNESSES_PER_PAIR = 8 };

/* Adds 1 to `counts`, a square table, for each pair that an element separates. True if one of them
 * had fewer than `wanted`. */
static bool add_witness(size_t *counts, candidates list, ref_terms terms, size_t wanted) {
    bool is_useful = false;
    set_current_element(list, &terms);
    for (candidate *a = list.begin; a < list.end; a++) {
        a->compared += a->has_output && !wanted;
        for (const candidate *b = list.begin; b < list.end; b++, counts++)
            if (a->has_output && b->has_output && !same_value(a->output, b->output))
                is_useful |= (*counts)++ < wanted;
    }
    return is_useful;
}

static size_t *allocate_counts(candidates list) {
    const size_t count = (size_t)(list.end - list.begin);
    return allocate(count * count, sizeof(size_t));
}

/* Draws the tensor again and again, and keeps the elements that separate rare pairs of `list`,
 * which is a part of `all`. */
static void plant_witnesses(rng *random, candidates all, candidates list, size_t drafted,
                            ref_call *call, bool *is_kept) {
    const size_t count = call->x.count, wanted = count < 128 ? 1 : WITNESSES_PER_PAIR;
    size_t *counts = allocate_counts(list);
    ref_call draft = call_copy(call);
    for (size_t drawn = 0; count > 0 && drawn < drafted; drawn += count) {
        generate_values(random, true, &draft);
        keep_to_common_domain(all, &draft);
        for (size_t i = 0; i < count && i < drafted; i++) {
            if (is_kept[i])
                continue;
            is_kept[i] = add_witness(counts, list, ref_element_terms(&draft, i), wanted);
            if (is_kept[i])
                call_copy_element(call, i, &draft, i);
        }
    }
    call_free(&draft);
    free(counts);
}

json_t *probe_fill(ref_call *call, uint64_t seed) {
    const candidates all = candidates_of(call->op), list = named_among(all);
    rng random = {seed};
    bool *is_kept = allocate(call->x.count, sizeof *is_kept);
    generate_values(&random, true, call);
    keep_to_common_domain(all, call);
    plant_witnesses(&random, all, list, DRAFT_ELEMENTS, call, is_kept);
    if (ref_recipe_count(call->op))
        plant_witnesses(&random, all, all, RECIPE_DRAFT_ELEMENTS, call, is_kept);
    free(is_kept);
    size_t *counts = allocate_counts(list);
    set_current_call(list, call);
    for (size_t i = 0; i < call->x.count; i++)
        add_witness(counts, list, ref_element_terms(call, i), 0);
    json_t *groups = json_array();
    const size_t *separations = counts;
    for (const candidate *a = list.begin; a < list.end; a++) {
        json_t *group = json_array();
        bool is_first = a->compared > 0;
        for (const candidate *b = list.begin; b < list.end; b++) {
            if (*separations++ > 0 || !b->compared)
                continue;
            is_first &= b >= a;
            json_array_append_new(group, json_string(b->variant->dialect));
        }
        if (is_first)
            json_array_append(groups, group);
        json_decref(group);
    }
    free(counts);
    candidates_free(all);
    return groups;
}

#include "check/identify/probe.h"

#include "check/quantities.h"
#include "generate/generate.h"

#include <stdlib.h>

enum { CANDIDATES = 60000, WITNESSES_PER_PAIR = 8 };

typedef struct witnesses {
    size_t count[REF_DIALECT_COUNT][REF_DIALECT_COUNT];
    dialect_set seen;
} witnesses;

/* Counts the pairs that an element separates. True if one of them had fewer than `wanted`. */
static bool add_witness(witnesses *found, const ref_call *call, dialect_set among, size_t index,
                        size_t wanted) {
    double outputs[REF_DIALECT_COUNT];
    const dialect_set inside = outputs_of(call, among, &call->params[ref_channel_of(call, index)],
                                          ref_load(call->in, call->x, index), outputs);
    bool is_useful = false;
    found->seen |= inside;
    for (ref_dialect a = 0; a < REF_DIALECT_COUNT; a++)
        for (ref_dialect b = 0; set_has(inside, a) && b < REF_DIALECT_COUNT; b++)
            if (set_has(inside, b) && !same_value(outputs[a], outputs[b]))
                is_useful |= found->count[a][b]++ < wanted;
    return is_useful;
}

static void aim(rng *random, dialect_set among, ref_call *call) {
    generate_values(random, true, call);
    keep_to_common_domain(call, among);
}

/* Draws the tensor again and again, and keeps the elements that separate rare pairs. */
static void plant_witnesses(rng *random, dialect_set among, ref_call *call) {
    const size_t count = ref_element_count(call);
    const size_t wanted = count < 128 ? 1 : WITNESSES_PER_PAIR;
    bool *is_kept = allocate(count, sizeof *is_kept);
    ref_call draft = call_copy(call);
    witnesses found = {0};
    for (size_t drawn = 0; drawn < CANDIDATES; drawn += count) {
        aim(random, among, &draft);
        for (size_t i = 0; i < count; i++) {
            if (is_kept[i])
                continue;
            is_kept[i] = add_witness(&found, &draft, among, i, wanted);
            if (is_kept[i] || drawn == 0)
                ref_store_bits(call->in, call->x, i, ref_load_bits(call->in, draft.x, i));
        }
    }
    call_free(&draft);
    free(is_kept);
}

void probe_fill(ref_call *call, uint64_t seed, dialect_set alike[REF_DIALECT_COUNT]) {
    const dialect_set among = dialects_taking(call, dialects_of(call->op));
    const size_t count = ref_element_count(call);
    if (count)
        plant_witnesses(&(rng){seed}, among, call);
    witnesses found = {0};
    for (size_t i = 0; i < count; i++)
        add_witness(&found, call, among, i, 0);
    for (ref_dialect a = 0; a < REF_DIALECT_COUNT; a++) {
        alike[a] = 0;
        for (ref_dialect b = 0; set_has(found.seen, a) && b < REF_DIALECT_COUNT; b++)
            if (set_has(found.seen, b) && found.count[a][b] == 0)
                alike[a] |= 1U << b;
    }
}

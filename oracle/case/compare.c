#include "case/blocks.h"

#include <math.h>
#include <string.h>

bool same_value(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static void record(difference *found, ref_field slot, size_t index) {
    if (found->count++ == 0) {
        found->field = slot;
        found->index = index;
    }
}

/* The types differ where two dialects choose scales of different widths. */
static bool same_element(const ref_tensor *a, const ref_tensor *b, size_t index, bool any_nan) {
    if (a->type == b->type &&
        ref_load_bits(a->type, a->data, index) == ref_load_bits(b->type, b->data, index))
        return true;
    return (any_nan || a->type != b->type) && index < a->count &&
           same_value(ref_get(a, index), ref_get(b, index));
}

static void compare_slot(const ref_tensor *expected, const ref_tensor *actual, ref_field slot,
                         bool any_nan, difference *found) {
    const size_t count = expected->count;
    const size_t bytes = ref_bytes(expected->type, count);
    if (expected->type == actual->type && memcmp(expected->data, actual->data, bytes) == 0)
        return;
    for (size_t i = 0; i < count; i++)
        if (!same_element(expected, actual, i, any_nan))
            record(found, slot, i);
    /* Wrong spare bits count against the last element, whose byte they share. */
    for (size_t i = count; found->count == 0 && ref_bytes(expected->type, i + 1) == bytes; i++)
        if (!same_element(expected, actual, i, false))
            record(found, slot, count - 1);
}

difference result_compare(const ref_result *expected, const ref_result *actual, bool any_nan) {
    difference found = {0};
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++)
        if (expected->slots[slot].data && actual->slots[slot].data)
            compare_slot(&expected->slots[slot], &actual->slots[slot], slot, any_nan, &found);
    return found;
}

/* Two dialects may hold the same format in different slots. */
static difference compare_mixed_blocks(const ref_call *call, const ref_result *expected,
                                       const ref_result *actual) {
    difference found = {0};
    for (size_t i = 0; i < ref_channel_count(call); i++)
        if (!same_mixed_block(call, expected, actual, i))
            record(&found, REF_SCALE, i);
    return found;
}

difference result_judge(const ref_call *call, const ref_result *expected, const ref_result *actual,
                        bool third_party) {
    if (!expected->bytes.data != !actual->bytes.data)
        return compare_mixed_blocks(call, expected, actual);
    difference found = result_compare(expected, actual, third_party);
    if (found.count == 0 || !third_party || !ref_op_of(call->op)->concede)
        return found;
    ref_result conceded = result_copy(expected);
    ref_concede(call, &conceded, actual);
    found = result_compare(&conceded, actual, true);
    result_free(&conceded);
    return found;
}

bool element_agrees(const ref_call *call, const ref_terms *terms, double expected, double actual) {
    if (same_value(expected, actual))
        return true;
    if (expected != actual) /* all that is left open in an element is the sign of a zero */
        return false;
    ref_call single = call_with_terms(call, terms, 1);
    ref_store(single.in, single.x.data, 0, terms->x);
    ref_result ours = result_of(&single);
    uint64_t stored = 0;
    const ref_result theirs = {.y = {single.out, 1, &stored}};
    ref_put(&theirs.y, 0, actual);
    const bool agrees = result_judge(&single, &ours, &theirs, true).count == 0;
    result_free(&ours);
    call_free(&single);
    return agrees;
}

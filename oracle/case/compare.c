#include "case/fields.h"

#include <math.h>
#include <string.h>

static void record(difference *found, const char *field, size_t index) {
    if (found->count++ == 0) {
        found->field = field;
        found->index = index;
    }
}

static bool same_element(ref_type type, const void *a, const void *b, size_t index, bool any_nan) {
    return ref_load_bits(type, a, index) == ref_load_bits(type, b, index) ||
           (any_nan && isnan(ref_load(type, a, index)) && isnan(ref_load(type, b, index)));
}

static void compare_tensors(const ref_call *call, const void *expected, const void *actual,
                            bool any_nan, difference *found) {
    const size_t count = ref_element_count(call);
    const size_t bytes = ref_bytes(call->out, count);
    if (bytes == 0 || memcmp(expected, actual, bytes) == 0)
        return;
    for (size_t i = 0; i < count; i++)
        if (!same_element(call->out, expected, actual, i, any_nan))
            record(found, "y", i);
    /* Wrong spare bits count against the last element, whose byte they share. */
    for (size_t i = count; found->count == 0 && ref_bytes(call->out, i + 1) == bytes; i++)
        if (!same_element(call->out, expected, actual, i, false))
            record(found, "y", count - 1);
}

difference result_compare(const ref_call *call, const ref_result *expected,
                          const ref_result *actual, bool any_nan) {
    difference found = {0};
    const param_fields fields = result_fields(call);
    for (size_t i = 0; i < expected->param_count; i++) {
        for (size_t f = 0; f < fields.count; f++) {
            const double wanted = field_get(&fields.items[f], &expected->params[i]);
            const double got = field_get(&fields.items[f], &actual->params[i]);
            if (!same_element(REF_F64, &wanted, &got, 0, any_nan))
                record(&found, fields.items[f].name, i);
        }
    }
    if (op_gives_tensor(call->op))
        compare_tensors(call, expected->y, actual->y, any_nan, &found);
    return found;
}

#include "every_target.h"

#include "target/translate.h"

#include "case/json.h"

enum { MAX_TARGETS = 16, PRINTED_ELEMENTS = 300 };

target *targets[MAX_TARGETS + 1];

int open_targets(void **state) {
    (void)state;
    size_t count = 0;
    for (size_t i = 0; i < target_count() && count < MAX_TARGETS; i++) {
        target_listing listing = target_describe(i);
        if (!listing.is_isa)
            continue;
        targets[count] = target_open(listing.name, &listing.why_not);
        if (targets[count]) {
            count++;
            continue;
        }
        print_message("%s: %s (%s)\n", listing.name, listing.cpu_lacks_it ? "not run" : "skipped",
                      listing.why_not.text);
        if (listing.available || target_is_required(&listing))
            return -1;
    }
    return count > 0 ? 0 : -1;
}

int close_targets(void **state) {
    (void)state;
    for (target **judged = targets; *judged; judged++)
        target_close(*judged);
    return 0;
}

static void print_call(const ref_call *call) {
    if (ref_element_count(call) <= PRINTED_ELEMENTS)
        json_write_line(stderr, case_to_json(&(test_case){.call = *call}));
    else
        print_error("%s, %s, %s to %s\n", ref_op_name(call->op), dialect_name(call->variant),
                    ref_type_of(call->in)->name, ref_type_of(call->out)->name);
}

ref_result answer_of(target *judged, const ref_call *call, const modifiers *how) {
    ref_result result = result_allocate(call);
    message why = {""};
    if (target_run(judged, call, how, &result, &why) != OUTCOME_ANSWERED) {
        print_call(call);
        fail_msg("%s gave no answer: %s", judged->name, why.text);
    }
    return result;
}

void expect_answer(target *judged, const ref_call *call, const modifiers *how,
                   const ref_result *expected) {
    ref_result actual = answer_of(judged, call, how);
    const difference found = result_compare(expected, &actual, false);
    result_free(&actual);
    if (found.count) {
        print_call(call);
        fail_msg("%s (%s) differs in %zu places, first at %s[%zu]", judged->name, judged->kernel,
                 found.count, ref_field_of(found.field)->name, found.index);
    }
}

void expect_reference_everywhere(const ref_call *call, const modifiers *how) {
    assert_true(ref_accepts(call));
    ref_result expected = result_of(call);
    for (target **judged = targets; *judged; judged++)
        expect_answer(*judged, call, how, &expected);
    result_free(&expected);
}

support calls_of(ref_set ops, size_t max_elements) {
    support within = library_support();
    within.ops &= ops;
    within.dialect_count = 0;
    within.max_elements = max_elements;
    return within;
}

void for_generated_calls(support within, int count, void (*property)(rng *random, ref_call *call)) {
    rng random = {1};
    int made = 0;
    for (ref_op op = 0; op < REF_OP_COUNT; op++) {
        for (size_t i = 0; ref_set_has(within.ops, op) && i < ref_op_of(op)->variant_count; i++) {
            const ref_variant *variant = &ref_op_of(op)->variants[i];
            if (!library_has(op, variant))
                continue;
            const generator_options options = {.op = op, .variant = variant, .within = within};
            const bool has_most_types =
                op <= REF_DEQUANTIZE && variant == ref_variant_named(op, "onnx");
            for (int left = has_most_types ? 8 * count : count; left > 0; left--, made++) {
                ref_call call;
                message error;
                if (!generate_call(&random, &options, &call, &error))
                    fail_msg("%s", error.text);
                property(&random, &call);
                call_free(&call);
            }
        }
    }
    assert_true(made > 0);
}

/* The reference against corpus/edges, whose results were worked out from the formulas. */
#include "case/lines.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void expect_all_cases(const char *path) {
    line_reader reader;
    message error = {0};
    assert_true(lines_open(&reader, path, &error));
    size_t count = 0;
    for (test_case item; lines_next_case(&reader, &item, &error) == LINE_READ; count++) {
        ref_result result = result_of(&item.call);
        assert_true(item.has_expect);
        const difference found = result_compare(&item.expect, &result, false);
        if (found.count > 0)
            fail_msg("%s:%zu: %s[%zu]: %s", path, reader.number, ref_field_of(found.field)->name,
                     found.index, item.note);
        result_free(&result);
        case_free(&item);
    }
    assert_string_equal(error.text, "");
    assert_true(count > 0);
    lines_close(&reader);
}

/* Verifies: QUANT-1, QUANT-4, QUANT-5, QUANT-6, QUANT-7, RULE-2, RULE-3, RULE-4 */
static void test_quantize(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/quantize.jsonl");
}

/* Verifies: DEQUANT-1, RULE-2, RULE-6 */
static void test_dequantize(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/dequantize.jsonl");
}

/* Verifies: QUANT-8, QUANT-9, DEQUANT-3 */
static void test_one(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/one.jsonl");
}

/* Verifies: QUANT-2, QUANT-3, DEQUANT-2, RULE-3 */
static void test_narrow_types(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/narrow_types.jsonl");
}

/* Verifies: SPLIT-1, SPLIT-2, SPLIT-3 */
static void test_split_multiplier(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/split_multiplier.jsonl");
}

/* Verifies: RESCALE-1, RESCALE-2, RESCALE-3, RESCALE-4, RULE-1, RULE-4 */
static void test_rescale(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/rescale.jsonl");
}

/* Verifies: REQUANT-1, REQUANT-2, REQUANT-3, REQUANT-4, REQUANT-5, RULE-3 */
static void test_requantize(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/requantize.jsonl");
}

/* Verifies: LAYOUT-1, LAYOUT-2, LAYOUT-3 */
static void test_layouts(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/layouts.jsonl");
}

/* Verifies: CHOOSE-1, CHOOSE-2, CHOOSE-3, CHOOSE-4, CHOOSE-5, CHOOSE-6, RULE-7, RULE-8 */
static void test_ranges(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/ranges.jsonl");
}

/* Verifies: RULE-9, RULE-10, QUANT-10, QUANT-11, QUANT-12, DEQUANT-4 */
static void test_scales(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/scales.jsonl");
}

/* Verifies: RESCALE-5, REQUANT-6, REQUANT-7, RULE-1 */
static void test_epilogues(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/epilogues.jsonl");
}

/* Verifies: CHOOSE-7, CHOOSE-8, CHOOSE-9, CHOOSE-10, CHOOSE-11, CHOOSE-12, RULE-8 */
static void test_choosers(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/choosers.jsonl");
}

/* Verifies: LAYER-1, LAYER-2, LAYER-6 */
static void test_weights(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/weights.jsonl");
}

/* Verifies: LAYER-3, LAYER-6 */
static void test_two_operands(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/two_operands.jsonl");
}

/* Verifies: LAYER-4 */
static void test_pools(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/pools.jsonl");
}

/* Verifies: LAYER-5 */
static void test_activations(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/activations.jsonl");
}

/* Verifies: LAYER-6 */
static void test_by_position(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/by_position.jsonl");
}

/* Verifies: BLOCK-1, BLOCK-2, BLOCK-3, BLOCK-6 */
static void test_ggml_blocks(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/ggml_blocks.jsonl");
}

/* Verifies: BLOCK-4, BLOCK-5, BLOCK-6 */
static void test_microscaling(void **state) {
    (void)state;
    expect_all_cases("corpus/edges/microscaling.jsonl");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_quantize),
        cmocka_unit_test(test_dequantize),
        cmocka_unit_test(test_one),
        cmocka_unit_test(test_narrow_types),
        cmocka_unit_test(test_split_multiplier),
        cmocka_unit_test(test_rescale),
        cmocka_unit_test(test_requantize),
        cmocka_unit_test(test_layouts),
        cmocka_unit_test(test_ranges),
        cmocka_unit_test(test_scales),
        cmocka_unit_test(test_epilogues),
        cmocka_unit_test(test_choosers),
        cmocka_unit_test(test_weights),
        cmocka_unit_test(test_two_operands),
        cmocka_unit_test(test_pools),
        cmocka_unit_test(test_activations),
        cmocka_unit_test(test_by_position),
        cmocka_unit_test(test_ggml_blocks),
        cmocka_unit_test(test_microscaling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

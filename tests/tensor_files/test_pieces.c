#include "run/run.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void expect_same_parameters(const ref_call *whole, size_t limit) {
    size_t begin = 0;
    while (begin < ref_element_count(whole)) {
        ref_call piece = piece_at(whole, begin, limit);
        piece_borrow_params(&piece, whole, ref_channel_of(whole, begin));
        const size_t count = ref_element_count(&piece);
        assert_in_range(count, 1, limit);
        assert_true(ref_accepts(&piece));
        for (size_t i = 0; i < count; i++)
            assert_ptr_equal((float *)piece.scale.data + ref_channel_of(&piece, i),
                             (float *)whole->scale.data + ref_channel_of(whole, begin + i));
        begin += count;
    }
    assert_int_equal(begin, ref_element_count(whole));
}

static void try_every_limit(ref_layout layout, int axis, size_t block) {
    ref_call whole = {.op = REF_QUANTIZE,
                      .variant = ref_variant_named(REF_QUANTIZE, "onnx"),
                      .in = REF_F32,
                      .out = REF_I8,
                      .shape = {4, {2, 7, 1, 5}},
                      .layout = layout,
                      .axis = axis,
                      .block = block};
    call_allocate(&whole);
    for (size_t limit = 1; limit <= ref_element_count(&whole); limit++)
        expect_same_parameters(&whole, limit);
    call_free(&whole);
}

static void test_each_element_keeps_its_parameters(void **state) {
    (void)state;
    try_every_limit(REF_PER_TENSOR, 0, 0);
    try_every_limit(REF_OHWI, 0, 0);
    try_every_limit(REF_IHWC, 0, 0);
    for (int axis = -1; axis < 3; axis++)
        for (size_t block = 0; block <= 8; block++)
            try_every_limit(REF_PER_AXIS, axis, block);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_element_keeps_its_parameters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

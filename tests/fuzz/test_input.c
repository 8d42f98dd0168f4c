/* Stored inputs keep their meaning. */
#include "engine/input.h"
#include "engine/mutate.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Written from the layout in docs/fuzzing.md. Never change these bytes without INPUT_VERSION. */
// clang-format off
static const uint8_t stored[] = {
    1, 2, 9, 5, 7,                            /* version, rescale, tvm-upward, i16 to i8 */
    1, 0, 1, 0, 1, 0, 1, 3, 4, 2,             /* flags, offsets, rounding */
    0, 0x80, 0, 0, 1, 0,                      /* splits */
    2, 1, 0, 0, 0, 2, 0, 0, 0,                /* shape */
    1, 0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0,    /* layout, axis, block */
    1, 0xfb, 0xff, 0xff, 0xff, 100, 0, 0, 0,  /* clamp */
    7, 0, 0, 0,                               /* output zero point */
    0, 0, 0, 0x40, 0xfe, 0xff, 0xff, 0xff, 5, 0, 0, 0,  /* multiplier, shift, zero point */
    1, 0, 0, 0x60, 1, 0, 0, 0, 6, 0, 0, 0,
    0x34, 0x12, 0xfe, 0xff};                  /* x */
// clang-format on
enum { HEAD_BYTES = 52, OP_AT = 1, OUT_AT = 4, LAYOUT_AT = 30 };

static void a_stored_input_decodes_to_its_call_and_back(void **state) {
    (void)state;
    fuzz_input input;
    assert_true(input_decode(stored, sizeof stored, &input));
    const ref_call call = input.call;
    const modifiers how = input.how;
    assert_true(call.op == REF_RESCALE && call.dialect == REF_TVM_UPWARD);
    assert_true(call.in == REF_I16 && call.out == REF_I8);
    assert_true(how.guard_before && how.one_call && how.flush_to_zero && how.sticky_flags);
    assert_false(how.in_place || how.reverse_ranges || how.traps);
    assert_true(how.x_offset == 3 && how.y_offset == 4 && how.rounding == 2);
    assert_true(how.splits[0] == 0x8000 && how.splits[1] == 0 && how.splits[2] == 1);
    assert_true(call.rank == 2 && call.shape[0] == 1 && call.shape[1] == 2);
    assert_true(call.layout == REF_PER_AXIS && call.axis == -1 && call.block == 0);
    assert_true(call.out_min == -5 && call.out_max == 100 && call.out_zero_point == 7);
    assert_true(call.params[0].multiplier == 1 << 30 && call.params[0].shift == -2);
    assert_true(call.params[1].multiplier == 0x60000001 && call.params[1].zero_point == 6);
    assert_true(ref_load(REF_I16, call.x, 0) == 0x1234 && ref_load(REF_I16, call.x, 1) == -2);

    uint8_t bytes[sizeof stored];
    assert_int_equal(input_encode(&input, bytes, sizeof bytes), sizeof stored);
    assert_memory_equal(bytes, stored, sizeof stored);
    assert_int_equal(input_encode(&input, bytes, sizeof bytes - 1), 0);
    call_free(&input.call);
}

static message refusal_with(size_t position, uint8_t value) {
    uint8_t bytes[sizeof stored];
    memcpy(bytes, stored, sizeof stored);
    bytes[position] = value;
    fuzz_input input;
    assert_false(input_decode(bytes, sizeof bytes, &input));
    return input_refusal(bytes, sizeof bytes);
}

static void another_version_is_refused_by_its_number(void **state) {
    (void)state;
    const message why = refusal_with(0, 2);
    assert_string_equal(why.text, "its encoding is version 2, and this exactq reads version 1");
}

static void a_code_from_a_later_list_is_never_taken_for_another(void **state) {
    (void)state;
    for (size_t position = OP_AT; position <= OUT_AT; position++)
        refusal_with(position, 200);
    refusal_with(OP_AT, REF_OP_COUNT + REF_RESCALE);
    refusal_with(LAYOUT_AT, 200);
}

static void a_cut_head_is_refused(void **state) {
    (void)state;
    fuzz_input input;
    for (size_t size = 0; size < HEAD_BYTES; size++)
        assert_false(input_decode(stored, size, &input));
    assert_true(input_decode(stored, HEAD_BYTES, &input));
    call_free(&input.call);
}

static void every_mutation_decodes_and_encodes_to_the_same_bytes(void **state) {
    (void)state;
    static uint8_t bytes[INPUT_MAX_BYTES];
    static uint8_t again[INPUT_MAX_BYTES];
    const call_filter calls = {support_everything(), false};
    size_t size = 0;
    uint32_t ops = 0;
    for (unsigned seed = 1; seed <= 3000; seed++) {
        size = mutate(&calls, bytes, size, sizeof bytes, seed);
        fuzz_input input;
        assert_true(input_decode(bytes, size, &input));
        assert_int_equal(input_encode(&input, again, sizeof again), size);
        assert_memory_equal(bytes, again, size);
        ops |= UINT32_C(1) << input.call.op;
        call_free(&input.call);
    }
    assert_int_equal(ops, (1U << REF_OP_COUNT) - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stored_input_decodes_to_its_call_and_back),
        cmocka_unit_test(another_version_is_refused_by_its_number),
        cmocka_unit_test(a_code_from_a_later_list_is_never_taken_for_another),
        cmocka_unit_test(a_cut_head_is_refused),
        cmocka_unit_test(every_mutation_decodes_and_encodes_to_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

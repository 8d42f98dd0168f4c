/* Stored inputs keep their meaning. */
#include "engine/damage.h"
#include "engine/input.h"
#include "engine/mutate.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* One input in both versions, written from docs/internals.md. Never change these bytes. */
// clang-format off
static const uint8_t version_1[] = {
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
static const uint8_t version_2[] =
    "\2" "rescale\0" "tvm-upward\0"
    "multiplier\0"     "i32\0" "\2\0\0\0" "\0\0\0\x40" "\1\0\0\x60"
    "shift\0"          "i32\0" "\2\0\0\0" "\xfe\xff\xff\xff" "\1\0\0\0"
    "zero_point\0"     "i32\0" "\2\0\0\0" "\5\0\0\0" "\6\0\0\0"
    "out_zero_point\0" "i32\0" "\1\0\0\0" "\7\0\0\0"
    "out_min\0"        "i32\0" "\1\0\0\0" "\xfb\xff\xff\xff"
    "out_max\0"        "i32\0" "\1\0\0\0" "\x64\0\0\0"
    "x\0"              "i16\0" "\2\0\0\0" "\x34\x12" "\xfe\xff"
    "in\0"             "i16\0" "\0\0\0\0"
    "out\0"            "i8\0"  "\0\0\0\0"
    "shape\0"          "f64\0" "\2\0\0\0" "\0\0\0\0\0\0\xf0\x3f" "\0\0\0\0\0\0\0\x40"
    "axis\0"           "f64\0" "\1\0\0\0" "\0\0\0\0\0\0\xf0\xbf"
    "guard_before\0"   "u8\0"  "\1\0\0\0" "\1"
    "x_offset\0"       "u8\0"  "\1\0\0\0" "\3"
    "y_offset\0"       "u8\0"  "\1\0\0\0" "\4"
    "one_call\0"       "u8\0"  "\1\0\0\0" "\1"
    "splits\0"         "u16\0" "\3\0\0\0" "\0\x80" "\0\0" "\1\0"
    "rounding\0"       "u8\0"  "\1\0\0\0" "\2"
    "flush_to_zero\0"  "u8\0"  "\1\0\0\0" "\1"
    "sticky_flags\0"   "u8\0"  "\1\0\0\0" "\1";
// clang-format on
enum { HEAD_BYTES = 52, OP_AT = 1, OUT_AT = 4, LAYOUT_AT = 30 }; /* in version 1 */

static message why;

static void expect_the_stored_call(const uint8_t *stored, size_t size) {
    test_case input;
    assert_true(input_decode(stored, size, &input, &why));
    const ref_call call = input.call;
    const modifiers how = input.how;
    assert_true(call.op == REF_RESCALE && strcmp(call.variant->dialect, "tvm-upward") == 0);
    assert_true(call.in == REF_I16 && call.out == REF_I8);
    assert_true(how.guard_before && how.one_call && how.flush_to_zero && how.sticky_flags);
    assert_false(how.in_place || how.reverse_ranges || how.traps);
    assert_true(how.x_offset == 3 && how.y_offset == 4 && how.rounding == 2);
    assert_true(how.splits[0] == 0x8000 && how.splits[1] == 0 && how.splits[2] == 1);
    assert_true(call.shape.rank == 2 && call.shape.dims[0] == 1 && call.shape.dims[1] == 2);
    assert_true(call.layout == REF_PER_AXIS && call.axis == -1 && call.block == 0);
    const ref_terms first = ref_element_terms(&call, 0), second = ref_element_terms(&call, 1);
    assert_true(first.out_min == -5 && first.out_max == 100 && first.out_zero_point == 7);
    assert_true(first.multiplier == 1 << 30 && first.shift == -2 && first.zero_point == 5);
    assert_true(second.multiplier == 0x60000001 && second.shift == 1 && second.zero_point == 6);
    assert_true(first.x == 0x1234 && second.x == -2);

    uint8_t bytes[sizeof version_2];
    assert_int_equal(input_encode(&call, how, bytes, sizeof bytes), sizeof bytes);
    assert_memory_equal(bytes, version_2, sizeof bytes);
    assert_int_equal(input_encode(&call, how, bytes, sizeof bytes - 1), 0);
    call_free(&input.call);
}

static void both_versions_decode_to_their_call_and_encode_as_version_2(void **state) {
    (void)state;
    expect_the_stored_call(version_1, sizeof version_1);
    expect_the_stored_call(version_2, sizeof version_2);
}

static bool decodes(const uint8_t *bytes, size_t size) {
    test_case input;
    const bool is_decoded = input_decode(bytes, size, &input, &why);
    call_free(&input.call);
    return is_decoded;
}

static bool decodes_with(const uint8_t *stored, size_t size, size_t position, uint8_t value) {
    uint8_t bytes[sizeof version_2];
    memcpy(bytes, stored, size);
    bytes[position] = value;
    return decodes(bytes, size);
}

static size_t place_of(const char *text) {
    return (size_t)((uint8_t *)memmem(version_2, sizeof version_2, text, strlen(text) + 1) -
                    version_2);
}

static void another_version_is_refused_by_its_number(void **state) {
    (void)state;
    assert_false(decodes_with(version_2, sizeof version_2, 0, 3));
    assert_string_equal(why.text, "its encoding is version 3, and this exactq reads 1 and 2");
}

static void an_unknown_code_or_name_is_never_taken_for_another(void **state) {
    (void)state;
    for (size_t position = OP_AT; position <= OUT_AT; position++)
        assert_false(decodes_with(version_1, sizeof version_1, position, 200));
    assert_false(decodes_with(version_1, sizeof version_1, OP_AT, 8 + 2));
    assert_false(decodes_with(version_1, sizeof version_1, LAYOUT_AT, 200));
    const char *const names[] = {"rescale", "tvm-upward", "out_zero_point", "i32",
                                 "i8",      "axis",       "splits",         "u16"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        assert_false(decodes_with(version_2, sizeof version_2, place_of(names[i]), 'q'));
}

static void a_cut_input_is_refused_unless_version_1_has_its_head(void **state) {
    (void)state;
    for (size_t size = 0; size <= HEAD_BYTES; size++)
        assert_int_equal(decodes(version_1, size), size == HEAD_BYTES);
    for (size_t size = 0; size < sizeof version_2; size++)
        assert_false(decodes(version_2, size));
}

static bool decodes_without(const char *field, const char *next) {
    uint8_t bytes[sizeof version_2];
    const size_t start = place_of(field), rest = sizeof version_2 - place_of(next);
    memcpy(bytes, version_2, start);
    memcpy(bytes + start, version_2 + place_of(next), rest);
    return decodes(bytes, start + rest);
}

static void only_a_slot_with_a_default_may_be_missing(void **state) {
    (void)state;
    assert_true(decodes_without("out_zero_point", "out_min"));
    assert_false(decodes_without("shift", "zero_point"));
    assert_false(decodes_without("out_min", "out_max"));
}

static void a_spoiled_byte_is_refused_or_gives_a_call_that_can_be_evaluated(void **state) {
    (void)state;
    size_t refused = 0;
    for (size_t i = 0; i < sizeof version_2 * 8; i++) {
        uint8_t bytes[sizeof version_2];
        memcpy(bytes, version_2, sizeof bytes);
        bytes[i / 8] ^= 1 << i % 8;
        test_case input;
        if (input_decode(bytes, sizeof bytes, &input, &why)) {
            assert_int_equal(input.call.x.count, ref_element_count(&input.call));
            input.expect = result_of(&input.call);
        } else {
            refused++;
        }
        case_free(&input);
    }
    assert_true(refused > sizeof version_2 * 4);
}

static void a_damage_of_version_1_keeps_its_meaning(void **state) {
    (void)state;
    enum { OUT = 2, AXIS = 6, CLAMP = 8, FACTOR = 9, NUDGED = 11, OUTPUT = 12, CODES = 20 };
    const damage stored[] = {{FACTOR, 3, 9, ""}, {FACTOR + CODES, 0, 77, ""}, {CLAMP, 1, 300, ""},
                             {OUTPUT, 1, 4, ""}, {NUDGED, 0, 1, ""},          {CODES - 1, 0, 1, ""},
                             {AXIS, 0, 5, ""},   {OUT, 0, 18 + 8, ""}};
    test_case input;
    assert_true(input_decode(version_1, sizeof version_1, &input, &why));
    ref_call *call = &input.call;
    for (size_t i = 0; i < sizeof stored / sizeof *stored; i++)
        damage_apply(damage_from_version_1(stored[i], call), call);
    assert_true(ref_get(&call->shift, 0) == -2 && ref_get(&call->shift, 1) == 9);
    assert_true(ref_get(&call->multiplier, 0) == 77 && ref_get(&call->out_max, 0) == 300);
    assert_true(ref_get(&call->out_zero_point, 0) == 4 && !ref_is_given(call, REF_NUDGED_MIN));
    assert_true(call->axis == 5 && call->out == REF_U8);
    call_free(call);
}

static void a_weight_layout_of_version_1_opens_and_is_symmetric(void **state) {
    (void)state;
    // clang-format off
    static const uint8_t stored[] = {
        1, 6, 3, 1, 7,                        /* version, dynamic_quantize, tflite, f32 to i8 */
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        2, 1, 0, 0, 0, 2, 0, 0, 0,            /* shape */
        4, 0, 0, 0, 0, 0, 0, 0, 0, 0,         /* OI, no axis, block or clamp */
        0, 0, 0x80, 0xc0, 0, 0, 0x7e, 0x43};  /* -4 and 254 */
    // clang-format on
    test_case input;
    assert_true(input_decode(stored, sizeof stored, &input, &why));
    input.expect = result_of(&input.call);
    assert_true(ref_get(&input.expect.scale, 0) == 2 && ref_get(&input.expect.zero_point, 0) == 0);
    assert_memory_equal(input.expect.y.data, ((int8_t[]){-2, 127}), 2);
    case_free(&input);
}

static void a_recipe_is_made_only_when_it_is_named(void **state) {
    (void)state;
    static uint8_t bytes[INPUT_MAX_BYTES];
    const ref_variant *recipe = ref_recipe_at(REF_QUANTIZE, 9);
    generator_options calls = {.within = support_everything(), .inside_domain = true};
    calls.within.ops = REF_BIT(REF_QUANTIZE);
    calls.within.dialects[0] = recipe->dialect;
    calls.within.max_elements = 20;
    calls.within.lists_recipes = true;
    size_t size = 0;
    for (unsigned seed = 1; seed <= 200; seed++) {
        calls.within.dialect_count = seed > 100;
        size = mutate(&calls, bytes, size, sizeof bytes, seed);
        test_case input;
        assert_true(input_decode(bytes, size, &input, &why));
        assert_ptr_equal(ref_recipe_choices(input.call.variant),
                         seed > 100 ? ref_recipe_choices(recipe) : NULL);
        call_free(&input.call);
    }
}

static void every_mutation_decodes_and_encodes_to_the_same_bytes(void **state) {
    (void)state;
    static uint8_t bytes[INPUT_MAX_BYTES];
    static uint8_t again[INPUT_MAX_BYTES];
    const generator_options calls = {.within = support_everything()};
    size_t size = 0;
    ref_set ops = 0, fields = 0, types = 0;
    bool has_padding = false;
    for (unsigned seed = 1; seed <= 3000; seed++) {
        size = mutate(&calls, bytes, size, sizeof bytes, seed);
        test_case input;
        assert_true(input_decode(bytes, size, &input, &why));
        assert_int_equal(input_encode(&input.call, input.how, again, sizeof again), size);
        assert_memory_equal(bytes, again, size);
        ops |= REF_BIT(input.call.op);
        types |= REF_BIT(input.call.in) | REF_BIT(input.call.out) | REF_BIT(input.call.scale_type);
        has_padding |= input.how.x_row_padding && input.how.y_row_padding;
        for (ref_field field = 0; field < REF_FIELD_COUNT; field++)
            fields |= ref_is_given(&input.call, field) ? REF_BIT(field) : 0;
        call_free(&input.call);
    }
    assert_int_equal(ops, REF_BIT(REF_OP_COUNT) - 1);
    assert_int_equal(fields | REF_BIT(REF_Y), REF_BIT(REF_FIELD_COUNT) - 1);
    assert_int_equal(types, REF_BIT(REF_E8M0 + 1) - 1);
    assert_true(has_padding);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_versions_decode_to_their_call_and_encode_as_version_2),
        cmocka_unit_test(another_version_is_refused_by_its_number),
        cmocka_unit_test(an_unknown_code_or_name_is_never_taken_for_another),
        cmocka_unit_test(a_cut_input_is_refused_unless_version_1_has_its_head),
        cmocka_unit_test(only_a_slot_with_a_default_may_be_missing),
        cmocka_unit_test(a_spoiled_byte_is_refused_or_gives_a_call_that_can_be_evaluated),
        cmocka_unit_test(a_damage_of_version_1_keeps_its_meaning),
        cmocka_unit_test(a_weight_layout_of_version_1_opens_and_is_symmetric),
        cmocka_unit_test(a_recipe_is_made_only_when_it_is_named),
        cmocka_unit_test(every_mutation_decodes_and_encodes_to_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

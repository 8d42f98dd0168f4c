/* The reference and the library have the same dialects, matched by name. */
#include "probe.h"
#include "target/translate.h"

static void the_catalog_and_the_library_have_the_same_dialects(void **state) {
    (void)state;
    const ref_set ops = (REF_BIT(REF_MIN_MAX + 1) - 1) | REF_BIT(REF_ADD) | REF_BIT(REF_SUB) |
                        REF_BIT(REF_MUL) | REF_BIT(REF_LOGISTIC) | REF_BIT(REF_TANH) |
                        REF_BIT(REF_BLOCK_QUANTIZE) | REF_BIT(REF_BLOCK_DEQUANTIZE);
    assert_int_equal(library_support().ops, ops);
    uint64_t in_catalog = 0, in_library = 0;
    for (ref_op op = 0; op < REF_OP_COUNT; op++) {
        for (size_t i = 0; ref_has_dialects(op) && i < ref_op_of(op)->variant_count; i++) {
            const ref_variant *variant = &ref_op_of(op)->variants[i];
            const bool is_wanted = ref_set_has(ops, op) && !ref_depends_on_position(variant);
            if (library_has(op, variant) != is_wanted)
                fail_msg("%s in %s", ref_op_name(op), variant->dialect);
            if (is_wanted && library_dialect(variant))
                in_catalog |= EXACTQ_BIT(library_dialect(variant));
        }
    }
    for (exactq_dialect dialect = 1; exactq_dialect_name(dialect); dialect++)
        in_library |= EXACTQ_BIT(dialect);
    assert_int_equal(in_catalog, in_library);
}

static void both_sides_name_and_size_the_formats_alike(void **state) {
    (void)state;
    for (ref_block_format format = REF_Q8_0; format < REF_FORMAT_COUNT; format++) {
        assert_string_equal(exactq_format_name((exactq_format)format),
                            ref_block_format_of(format)->name);
        assert_int_equal(exactq_block_length((exactq_format)format),
                         ref_block_format_of(format)->length);
    }
    assert_null(exactq_format_name((exactq_format)REF_FORMAT_COUNT));
}

static void a_name_matches_as_a_whole(void **state) {
    (void)state;
    assert_int_equal(library_dialect(ref_variant_named(REF_REQUANTIZE, "tvm-upward")),
                     EXACTQ_TVM_UPWARD);
    assert_int_equal(library_dialect(ref_variant_named(REF_REQUANTIZE, "tvm-upward-f32")),
                     EXACTQ_TVM_UPWARD_F32);
    assert_int_equal(library_dialect(&(ref_variant){.dialect = "tvm-up"}), 0);
    assert_int_equal(library_dialect(ref_op_of(REF_MIN_MAX)->variants), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_catalog_and_the_library_have_the_same_dialects),
        cmocka_unit_test(both_sides_name_and_size_the_formats_alike),
        cmocka_unit_test(a_name_matches_as_a_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

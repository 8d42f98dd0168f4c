/* The reference and the library have the same dialects, matched by name. */
#include "probe.h"
#include "target/translate.h"

static void the_catalog_and_the_library_have_the_same_dialects(void **state) {
    (void)state;
    uint64_t in_catalog = 0, in_library = 0;
    for (ref_op op = 0; op < REF_OP_COUNT; op++) {
        for (size_t i = 0; ref_has_dialects(op) && i < ref_op_of(op)->variant_count; i++) {
            const ref_variant *variant = &ref_op_of(op)->variants[i];
            if (!ref_set_has(library_ops(), op) || ref_depends_on_position(variant))
                continue;
            if (!library_dialect(variant))
                fail_msg("the library lacks %s", variant->dialect);
            in_catalog |= EXACTQ_BIT(library_dialect(variant));
        }
    }
    for (exactq_dialect dialect = 1; exactq_dialect_name(dialect); dialect++)
        in_library |= EXACTQ_BIT(dialect);
    assert_int_equal(in_catalog, in_library);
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
        cmocka_unit_test(a_name_matches_as_a_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

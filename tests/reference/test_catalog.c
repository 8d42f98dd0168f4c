/* Every op's record is complete. */
#include "reference.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static bool is_text(const char *text) {
    return text && *text;
}

static bool gives_parameters(ref_op op) {
    for (ref_field slot = 0; slot < REF_X; slot++)
        if (ref_op_gives(op, slot))
            return true;
    return false;
}

static bool takes_any_types(ref_call call) {
    for (call.in = 0; call.in < REF_TYPE_COUNT; call.in++)
        for (call.out = 0; call.out < REF_TYPE_COUNT; call.out++)
            if (ref_takes_types(&call))
                return true;
    return false;
}

static void expect_complete(ref_op op, const ref_variant *variant) {
    assert_true(is_text(variant->formula.text) && is_text(variant->upstream));
    assert_true(is_text(variant->domain->text));
    assert_true(variant->domain->bounds && variant->domain->holds);
    assert_int_equal(ref_formats_of(op, variant) != 0, ref_has_blocks(op));
    assert_true(variant->formula.y || !ref_op_gives(op, REF_Y) || ref_has_blocks(op));
    assert_true(variant->formula.parameters || !gives_parameters(op) || ref_has_blocks(op));
    assert_true(takes_any_types((ref_call){.op = op, .variant = variant}));
    if (ref_recipe_choices(variant))
        assert_ptr_equal(ref_recipe_with(op, ref_recipe_choices(variant)), variant);
    else if (ref_has_dialects(op))
        assert_ptr_equal(ref_variant_named(op, variant->dialect), variant);
    else
        assert_int_equal(ref_op_of(op)->variant_count, 1);
}

/* Verifies: REF-4 */
static void every_variant_has_its_texts_and_formulas(void **state) {
    (void)state;
    for (ref_op op = 0; op < REF_OP_COUNT; op++) {
        const ref_op_info *info = ref_op_of(op);
        assert_true(is_text(ref_op_name(op)) && is_text(info->summary));
        assert_true(info->variant_count > 0 && info->scale_type);
        assert_int_equal(ref_is_elementwise(op) || ref_is_layer(op),
                         !gives_parameters(op) && !ref_has_blocks(op));
        for (size_t i = 0; i < info->variant_count; i++)
            expect_complete(op, &info->variants[i]);
        for (size_t i = 0; i < ref_recipe_count(op); i++)
            expect_complete(op, ref_recipe_at(op, i));
    }
}

/* Verifies: REF-4 */
static void every_field_is_described_and_used(void **state) {
    (void)state;
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++) {
        assert_true(is_text(ref_field_of(field)->name) && is_text(ref_field_of(field)->meaning));
        assert_int_equal(ref_partner_of(ref_partner_of(field)), field);
        bool is_used = false;
        for (ref_op op = 0; op < REF_OP_COUNT; op++)
            is_used |= ref_op_takes(op, field) || (ref_is_slot(field) && ref_op_gives(op, field));
        assert_true(is_used);
    }
}

/* Verifies: CHOOSE-6 */
static void a_chooser_names_the_quantize_that_gives_its_output(void **state) {
    (void)state;
    static const struct {
        const char *chooser;
        ref_type out;
        bool symmetric;
        const char *quantizer;
    } rows[] = {{"onnx", REF_U8, false, "onnx"},
                {"pytorch", REF_U8, false, "pytorch"},
                {"tflite", REF_I8, false, "tflite"},
                {"tflite", REF_I8, true, NULL},
                {"tflite-hybrid", REF_I8, false, "reciprocal-away"},
                {"tflite-hybrid", REF_I8, true, NULL},
                {"pytorch-observer", REF_I4, false, NULL},
                {"absmax", REF_I8, false, NULL}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        const ref_call call = {REF_DYNAMIC_QUANTIZE,
                               ref_variant_named(REF_DYNAMIC_QUANTIZE, rows[i].chooser), REF_F32,
                               rows[i].out, .symmetric = rows[i].symmetric};
        assert_ptr_equal(ref_quantizer_of(&call),
                         rows[i].quantizer ? ref_variant_named(REF_QUANTIZE, rows[i].quantizer)
                                           : NULL);
    }
}

/* Verifies: CHOOSE-9 */
static void a_named_layout_makes_only_tflites_i8_symmetric(void **state) {
    (void)state;
    const ref_op_info *op = ref_op_of(REF_DYNAMIC_QUANTIZE);
    for (const ref_variant *at = op->variants; at < op->variants + op->variant_count; at++) {
        ref_call call = {REF_DYNAMIC_QUANTIZE, at, REF_F32, REF_I8, .layout = REF_OI};
        assert_int_equal(ref_is_symmetric(&call), at == ref_variant_named(call.op, "tflite"));
        call.out = REF_U8;
        assert_false(ref_is_symmetric(&call));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_variant_has_its_texts_and_formulas),
        cmocka_unit_test(every_field_is_described_and_used),
        cmocka_unit_test(a_chooser_names_the_quantize_that_gives_its_output),
        cmocka_unit_test(a_named_layout_makes_only_tflites_i8_symmetric),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

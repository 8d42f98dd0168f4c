/* The dialect that each runtime uses. */
#include "case/names.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void expect_dialect(const char *name, ref_call call, const char *dialect) {
    const ref_runtime *runtime = NULL;
    assert_true(runtime_from_name("", name, &runtime, &(message){0}));
    const ref_variant *variant = ref_runtime_variant(runtime, &call);
    assert_string_equal(variant ? variant->dialect : "none", dialect);
}

/* Verifies: LAYER-8 */
static void each_runtime_has_its_usual_dialects(void **state) {
    (void)state;
    static const ref_op ops[] = {REF_FULLY_CONNECTED, REF_ADD, REF_SOFTMAX, REF_LOGISTIC};
    static const char *const rows[][5] = {
        {"tflite-micro", "tflite", "tflite", "tflite", "tflite-micro"},
        {"cmsis-nn", "tflite", "tflite", "tflite", "tflite"},
        {"cmsis-nn-single", "tflite-single", "tflite-single", "tflite", "tflite"},
        {"litert-reference", "tflite-f64", "tflite", "tflite", "tflite"},
        {"litert-optimized", "neon-double", "tflite-optimized", "tflite-optimized", "tflite"},
        {"litert-optimized-arm", "tflite-single", "tflite-optimized", "tflite-arm", "tflite"},
        {"litert-xnnpack", "xnnpack", "xnnpack", "tflite-optimized", "xnnpack"},
        {"litert-xnnpack-arm", "xnnpack", "xnnpack", "tflite-arm", "xnnpack"},
        {"onnxruntime", "onnx", "onnx", "onnx", "onnx"},
        {"onnxruntime-arm", "onnx", "onnx-arm", "onnx", "onnx"}};
    const size_t count = sizeof rows / sizeof *rows;
    for (size_t row = 0; row < count; row++)
        for (size_t i = 0; i < sizeof ops / sizeof *ops; i++)
            expect_dialect(rows[row][0], (ref_call){.op = ops[i]}, rows[row][1 + i]);
    assert_null(ref_runtime_at(count));
}

/* Verifies: LAYER-8 */
static void types_and_attributes_can_change_the_dialect(void **state) {
    (void)state;
    const char *arm = "litert-xnnpack-arm", *x86 = "litert-xnnpack";
    expect_dialect(arm, (ref_call){REF_CONV2D, .in = REF_U8}, "xnnpack-rndnu");
    expect_dialect(arm, (ref_call){REF_CONV2D, .w_type = REF_U8}, "xnnpack-rndnu");
    expect_dialect(arm, (ref_call){REF_CONV2D, .out = REF_I16}, "tflite-single");
    expect_dialect(x86, (ref_call){REF_FULLY_CONNECTED, .in = REF_I16}, "neon-double");
    expect_dialect(x86, (ref_call){REF_FULLY_CONNECTED, .in = REF_I16, .bias_type = REF_I64},
                   "tflite-f64");
    expect_dialect(x86, (ref_call){.op = REF_QUANTIZE}, "xnnpack");
    expect_dialect(x86, (ref_call){REF_QUANTIZE, .layout = REF_PER_AXIS}, "tflite-optimized");
    expect_dialect(x86, (ref_call){REF_QUANTIZE, .out = REF_I16}, "tflite-optimized");
    expect_dialect(x86, (ref_call){REF_DEQUANTIZE, .in = REF_I16}, "tflite-optimized");
    expect_dialect(arm, (ref_call){REF_DEQUANTIZE, .in = REF_I16}, "tflite-arm");
    expect_dialect(x86, (ref_call){REF_REQUANTIZE, .in = REF_I8, .out = REF_I8}, "xnnpack-cvt");
    expect_dialect(x86, (ref_call){REF_REQUANTIZE, .in = REF_I8, .out = REF_U8},
                   "tflite-optimized");
    expect_dialect(x86, (ref_call){REF_REQUANTIZE, .in = REF_I16, .out = REF_I8}, "tflite");
    expect_dialect("onnxruntime", (ref_call){REF_ADD, .in = REF_I16}, "none");
    expect_dialect("onnxruntime", (ref_call){.op = REF_RESCALE}, "none");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_runtime_has_its_usual_dialects),
        cmocka_unit_test(types_and_attributes_can_change_the_dialect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

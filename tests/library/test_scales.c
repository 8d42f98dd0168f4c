/* Signed scales, scale types, precision and 16-bit data, on every ISA. */
#include "api_fixture.h"

/* A job on `count` elements with one scale. */
static exactq_desc vector_job(exactq_op op, exactq_dialect dialect, exactq_type in, exactq_type out,
                              const size_t *count, const float *scale) {
    exactq_desc desc = job_of(op, dialect);
    desc.in = in;
    desc.out = out;
    desc.rank = 1;
    desc.shape = count;
    desc.scale = scale;
    return desc;
}

#define JOB(op, dialect, in, out, count, scale)                                                    \
    vector_job(EXACTQ_##op, EXACTQ_##dialect, EXACTQ_##in, EXACTQ_##out, (size_t[]){count},        \
               (float[]){scale})

/* Verifies: QUANT-1, DEQUANT-1, RULE-3 */
static void negative_and_zero_scales(void **state) {
    (void)state;
    assert_gives(JOB(QUANTIZE, ONNX, F32, I8, 3, -2), (float[]){5, -7, INFINITY},
                 (int8_t[]){-2, 4, -128}, 3);
    exactq_desc wide = JOB(QUANTIZE, ONNX, F64, I8, 1, 0);
    wide.scale_f64 = (double[]){-2};
    assert_gives(wide, (double[]){7}, (int8_t[]){-4}, 1);

    const int8_t q[] = {0, 3, -3};
    assert_gives(JOB(DEQUANTIZE, ONNX, I8, F32, 3, -2), q, (float[]){-0.0F, -6, 6}, 12);
    assert_gives(JOB(DEQUANTIZE, ONNX, I8, F32, 3, -0.0F), q, (float[]){-0.0F, -0.0F, 0}, 12);
    assert_gives(JOB(DEQUANTIZE, ONNX, I8, F16, 3, 0x1p-26F), q, (uint16_t[]){0, 0, 0x8000}, 6);

    assert_gives(JOB(DEQUANTIZE, ONNX, I8, BF16, 3, -2), q, (uint16_t[]){0x8000, 0xc0c0, 0x40c0},
                 6);

    const uint8_t infinities_and_one[] = {0x7c, 0xfc, 0x3c};
    assert_gives(JOB(DEQUANTIZE, ONNX, F8E5M2, F32, 3, 0), infinities_and_one,
                 (uint32_t[]){0x7fc00000, 0x7fc00000, 0}, 12);
    assert_gives(JOB(DEQUANTIZE, ONNX, F8E5M2, F32, 3, -2), infinities_and_one,
                 (float[]){-INFINITY, INFINITY, -2}, 12);
}

/* Verifies: QUANT-1, DEQUANT-1 */
static void a_scale_is_rounded_to_its_own_type(void **state) {
    (void)state;
    exactq_desc desc = JOB(DEQUANTIZE, ONNX, I8, F32, 1, 1 + 0x1p-9F + 0x1p-12F);
    assert_gives(desc, (int8_t[]){1}, (float[]){1 + 0x1p-9F + 0x1p-12F}, 4);
    desc.scale_type = EXACTQ_F16;
    assert_gives(desc, (int8_t[]){1}, (float[]){1 + 0x1p-9F}, 4);
    desc.scale_type = EXACTQ_BF16;
    assert_gives(desc, (int8_t[]){1}, (float[]){1}, 4);

    desc = JOB(QUANTIZE, ONNX, F32, I8, 1, 0x1p-127F);
    desc.scale_type = EXACTQ_E8M0;
    assert_gives(desc, (float[]){0x5p-127F}, (int8_t[]){5}, 1);
    desc.scale = (float[]){0x1p127F};
    assert_gives(desc, (float[]){-0x1p127F}, (int8_t[]){-1}, 1);
}

/* From 8192 up, an f16 is a multiple of 8 and a bf16 one of 64. From 2048, they are of 2 and 16. */
/* Verifies: QUANT-1, RULE-3 */
static void the_division_has_the_scales_type_unless_precision_says_otherwise(void **state) {
    (void)state;
    exactq_desc desc = JOB(QUANTIZE, ONNX, F32, I16, 2, 3);
    const float x[] = {10001, 10003};
    assert_gives(desc, x, (int16_t[]){3334, 3334}, 4);
    desc.scale_type = EXACTQ_BF16;
    assert_gives(desc, x, (int16_t[]){3328, 3328}, 4);
    desc.precision = EXACTQ_F16;
    assert_gives(desc, (float[]){9997, 10005}, (int16_t[]){3334, 3336}, 4);

    desc = JOB(QUANTIZE, ONNX, F16, I16, 1, 3);
    const uint16_t ten_thousand[] = {0x70e2};
    assert_gives(desc, ten_thousand, (int16_t[]){3334}, 2);
    desc.scale_type = EXACTQ_F32;
    assert_gives(desc, ten_thousand, (int16_t[]){3333}, 2);

    /* This scale is 0 in f16, and this is the longest pipeline. */
    desc = JOB(QUANTIZE, ONNX, BF16, I2, 3, 1e-9F);
    desc.precision = EXACTQ_F16;
    assert_gives(desc, (uint16_t[]){0x3f80, 0, 0xbf80}, (uint8_t[]){0x21}, 1);
}

/* Verifies: QUANT-4, QUANT-5, DEQUANT-1 */
static void pytorch_and_xnnpack_take_16_bit_data(void **state) {
    (void)state;
    /* 1 / 3 is a little less in f16, so 301.5 and 304.5 give ties only in PyTorch. */
    const uint16_t x[] = {0x5cb6, 0x5cc2};
    assert_gives(JOB(QUANTIZE, PYTORCH, F16, I8, 2, 3), x, (int8_t[]){100, 102}, 2);
    assert_gives(JOB(QUANTIZE, XNNPACK, F16, I8, 2, 3), x, (int8_t[]){100, 101}, 2);
    assert_gives(JOB(QUANTIZE, PYTORCH, BF16, U8, 1, 0.5F), (uint16_t[]){0x4040}, (uint8_t[]){6},
                 1);

    exactq_desc desc = JOB(DEQUANTIZE, PYTORCH, I8, F16, 1, 1 + 0x1p-11F);
    desc.scale_type = EXACTQ_F32;
    assert_gives(desc, (int8_t[]){3}, (uint16_t[]){0x4201}, 2);
    desc.dialect = EXACTQ_XNNPACK;
    assert_gives(desc, (int8_t[]){3}, (uint16_t[]){0x4200}, 2);
    desc.scale = (float[]){1e6F};
    assert_gives(desc, (int8_t[]){0}, (uint16_t[]){0x7e00}, 2);
}

/* Verifies: LIB-1, RULE-3 */
static void reciprocal_away(void **state) {
    (void)state;
    assert_gives(JOB(QUANTIZE, RECIPROCAL_AWAY, F32, I8, 3, 2), (float[]){1, -5, 0.99999994F},
                 (int8_t[]){1, -3, 0}, 3);
    assert_gives(JOB(QUANTIZE, RECIPROCAL_AWAY, F32, I8, 3, 2), (float[]){1, NAN, 3e38F},
                 (int8_t[]){1, 0, 127}, 3);
    assert_gives(JOB(QUANTIZE, RECIPROCAL_AWAY, F32, I16, 2, 2), (float[]){1001, -1001},
                 (int16_t[]){501, -501}, 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(negative_and_zero_scales),
        cmocka_unit_test(a_scale_is_rounded_to_its_own_type),
        cmocka_unit_test(the_division_has_the_scales_type_unless_precision_says_otherwise),
        cmocka_unit_test(pytorch_and_xnnpack_take_16_bit_data),
        cmocka_unit_test(reciprocal_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

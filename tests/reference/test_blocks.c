/* The block ops' refusals, domains, codes and steps. Their results are in corpus/edges. */
#include "case/blocks.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static ref_call outline(ref_op op, const char *dialect, ref_block_format format, size_t blocks) {
    return (ref_call){
        op, ref_variant_named(op, dialect), .in = op == REF_BLOCK_QUANTIZE ? REF_F32 : REF_NO_TYPE,
        .shape = {1, {blocks * ref_block_format_of(format)->length}}, .format = format};
}

static ref_call one_block(ref_op op, const char *dialect, ref_block_format format) {
    ref_call call = outline(op, dialect, format, 1);
    call_allocate(&call);
    return call;
}

static ref_field blamed(const ref_call *call) {
    const ref_refusal refusal = ref_check(call);
    return refusal.reason ? refusal.field : REF_FIELD_COUNT;
}

/* Verifies: BLOCK-8 */
static void a_format_and_a_shape_must_fit(void **state) {
    (void)state;
    ref_call call = outline(REF_BLOCK_QUANTIZE, "ggml", REF_Q4_0, 2);
    assert_true(ref_accepts(&call));
    static const int formats[] = {REF_NO_FORMAT, REF_Q4_K, REF_NVFP4, REF_FORMAT_COUNT,
                                  64 + REF_Q4_0};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        call.format = (ref_block_format)formats[i];
        assert_int_equal(blamed(&call), REF_FORMAT);
    }
    call.format = REF_Q4_0;
    static const ref_shape shapes[] = {{0}, {1, {48}}, {2, {32, 16}}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        call.shape = shapes[i];
        assert_int_equal(blamed(&call), REF_SHAPE);
    }
    assert_int_equal(ref_formats_of(REF_QUANTIZE, ref_op_of(REF_QUANTIZE)->variants), 0);
}

/* Verifies: BLOCK-8 */
static void the_dialect_and_the_format_say_which_slots_there_are(void **state) {
    (void)state;
    const ref_call ggml = outline(REF_BLOCK_DEQUANTIZE, "ggml", REF_MXFP4, 3);
    const ref_call ocp = outline(REF_BLOCK_DEQUANTIZE, "ocp", REF_MXFP4, 3);
    assert_true(ref_requires(&ggml, REF_BYTES) && !ref_takes(&ggml, REF_X) &&
                !ref_takes(&ggml, REF_SCALE));
    assert_true(!ref_takes(&ocp, REF_BYTES) && ref_requires(&ocp, REF_X) &&
                !ref_takes(&ocp, REF_TENSOR_SCALE));
    assert_int_equal(blamed(&ocp), REF_SCALE);
    assert_int_equal(ref_grain_count(&ggml, REF_EACH_BYTE), 3 * 17);
    assert_int_equal(ref_channel_of(&ggml, 64), 2);
    assert_false(ref_has_extra_types(&ggml));
    ref_call any = outline(REF_BLOCK_QUANTIZE, "torchao", REF_NO_FORMAT, 1);
    assert_true(ref_takes(&any, REF_TENSOR_SCALE) && !ref_requires(&any, REF_TENSOR_SCALE));
    any.variant = ref_variant_named(any.op, "ocp");
    assert_false(ref_takes(&any, REF_TENSOR_SCALE));
}

/* Verifies: BLOCK-8 */
static void stored_values_must_be_ones_of_the_format(void **state) {
    (void)state;
    static const struct {
        ref_block_format format;
        ref_field slot;
        double good[3], bad[4];
    } rows[] = {{REF_MXFP4, REF_X, {-0.0, 0.5, -6}, {5, -8, NAN, INFINITY}},
                {REF_MXFP8_E4M3, REF_X, {NAN, 448, 0x1p-9}, {INFINITY, 480, 0x1p-10, 17}},
                {REF_MXFP8_E5M2, REF_X, {NAN, -INFINITY, 0x1p-16}, {65536, 9, 0x1p-17, 0x3p-17}},
                {REF_MXINT8, REF_X, {-2, 127.0 / 64, 0}, {2, -0.0, 0x1p-7, -3}},
                {REF_MXFP4, REF_SCALE, {NAN, 0x1p-127, 0x1p127}, {0, 3, -1, 0x1p-128}},
                {REF_NVFP4, REF_SCALE, {NAN, -0.0, 448}, {-1, 17, 512, INFINITY}},
                {REF_NVFP4, REF_TENSOR_SCALE, {0x1p-149, 1, FLT_MAX}, {0, -1, NAN, INFINITY}}};
    for (size_t row = 0; row < sizeof rows / sizeof *rows; row++) {
        const char *dialect = rows[row].format == REF_NVFP4 ? "torchao" : "ocp";
        ref_call call = one_block(REF_BLOCK_DEQUANTIZE, dialect, rows[row].format);
        const ref_tensor *values = &call.slots[rows[row].slot];
        for (size_t i = 0; i < 7; i++) {
            ref_put(values, values->count - 1, i < 3 ? rows[row].good[i] : rows[row].bad[i - 3]);
            assert_int_equal(blamed(&call), i < 3 ? REF_FIELD_COUNT : rows[row].slot);
        }
        call_free(&call);
    }
    ref_call unread = outline(REF_BLOCK_DEQUANTIZE, "ocp", REF_MXFP4, 1);
    unread.scale = (ref_tensor){REF_F32, 1, &(float){1}};
    assert_true(ref_accepts(&unread));
}

/* Verifies: REF-3 */
static void quantize_has_a_domain_in_each_format(void **state) {
    (void)state;
    static const struct {
        const char *dialect;
        double x[2], t;
        ref_block_format format;
        bool is_inside;
    } rows[] = {{"ggml", {0}, 0, REF_Q8_0, true},
                {"ggml", {0x1p-120}, 0, REF_Q4_0, true},
                {"ggml", {0x1.fffffep-121}, 0, REF_Q8_K, false},
                {"ggml", {1, NAN}, 0, REF_Q8_0, false},
                {"ggml", {0}, 0, REF_Q4_1, true},
                {"ggml", {0x1p-121, -0x1p-121}, 0, REF_Q4_1, true},
                {"ggml", {0x1p-121}, 0, REF_Q4_1, false},
                {"ggml", {0x1p127, -0x1p127}, 0, REF_Q5_1, false},
                {"ggml", {0}, 0, REF_MXFP4, true},
                {"ggml", {0x1p-125}, 0, REF_MXFP4, true},
                {"ggml", {0x1p-126}, 0, REF_MXFP4, false},
                {"ggml", {0x1p127}, 0, REF_MXFP4, false},
                {"ocp", {0x1p-149}, 0, REF_MXFP4, true},
                {"ocp", {INFINITY}, 0, REF_MXFP4, false},
                {"torchao", {0}, 0, REF_MXFP4, true},
                {"torchao", {0x1p-124}, 0, REF_MXFP4, true},
                {"torchao", {0x1p-125}, 0, REF_MXFP4, false},
                {"torchao", {1}, 0, REF_NVFP4, true},
                {"torchao", {0}, 0, REF_NVFP4, false},
                {"modelopt", {0x1p-115}, 0, REF_NVFP4, false},
                {"modelopt", {0}, 0x1p-120, REF_NVFP4, true},
                {"modelopt", {1}, 0x1p-121, REF_NVFP4, false}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        ref_call call = one_block(REF_BLOCK_QUANTIZE, rows[i].dialect, rows[i].format);
        ref_put(&call.x, 0, rows[i].x[0]);
        ref_put(&call.x, 1, rows[i].x[1]);
        if (rows[i].t != 0) {
            call_add(&call, REF_TENSOR_SCALE);
            ref_put(&call.tensor_scale, 0, rows[i].t);
        }
        if (ref_call_in_domain(&call) != rows[i].is_inside)
            fail_msg("row %zu", i);
        call_free(&call);
    }
}

static bool takes_stored(const char *dialect, ref_block_format format, ref_field slot,
                         double value) {
    ref_call call = one_block(REF_BLOCK_DEQUANTIZE, dialect, format);
    ref_put(&call.slots[slot], 0, value);
    const bool is_inside = ref_call_in_domain(&call);
    call_free(&call);
    return is_inside;
}

/* Verifies: REF-3 */
static void dequantize_has_a_domain_in_each_format(void **state) {
    (void)state;
    assert_true(takes_stored("ggml", REF_MXFP4, REF_BYTES, 254));
    assert_false(takes_stored("ggml", REF_MXFP4, REF_BYTES, 255));
    assert_true(takes_stored("ocp", REF_MXFP4, REF_SCALE, NAN));
    assert_true(takes_stored("modelopt", REF_MXFP4, REF_SCALE, 1));
    assert_false(takes_stored("modelopt", REF_MXFP4, REF_SCALE, NAN));
    assert_true(takes_stored("torchao", REF_NVFP4, REF_TENSOR_SCALE, 0x1p-120));
    assert_false(takes_stored("torchao", REF_NVFP4, REF_TENSOR_SCALE, 0x1p-121));
    const ref_call call = outline(REF_BLOCK_DEQUANTIZE, "torchao", REF_NVFP4, 1);
    assert_true(ref_domain_bounds(&call, REF_TENSOR_SCALE).min == 0x1p-120);
    assert_true(ref_domain_bounds(&call, REF_SCALE).min < 0x1p-120);
}

/* Verifies: BLOCK-7 */
static void elements_are_packed_with_their_low_bits_first(void **state) {
    (void)state;
    static const struct {
        ref_block_format format;
        float values[4];
        uint8_t packed[4];
    } rows[] = {{REF_NVFP4, {0.5F, -6, 2, -0.0F}, {0xf1, 0x84}},
                {REF_MXFP6_E2M3, {0.125F, -7.5F, 1, 2}, {0xc1, 0x8f, 0x40}},
                {REF_MXFP6_E3M2, {28, 0, 0, -0.0625F}, {0x1f, 0x00, 0x84}},
                {REF_MXFP8_E4M3, {448, NAN, -1, 0x1p-9F}, {0x7e, 0x7f, 0xb8, 0x01}},
                {REF_MXFP8_E5M2, {-INFINITY, NAN, 1, 57344}, {0xfc, 0x7e, 0x3c, 0x7b}},
                {REF_MXINT8, {-2, 1, -0x1p-6F, 0}, {0x80, 0x40, 0xff, 0x00}}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        uint8_t packed[4] = {0};
        ref_pack_elements(rows[i].format, &(ref_tensor){REF_F32, 4, (void *)rows[i].values},
                          packed);
        assert_memory_equal(packed, rows[i].packed, sizeof packed);
    }
    uint8_t code = 0;
    ref_pack_elements(REF_MXFP8_E5M2, &(ref_tensor){REF_F32, 1, &(uint32_t){0x7f800001}}, &code);
    assert_int_equal(code, 0x7e);
}

/* Verifies: BLOCK-7 */
static void every_code_has_a_value_of_its_own(void **state) {
    (void)state;
    uint8_t codes[256], again[256];
    float values[256];
    for (size_t i = 0; i < sizeof codes; i++)
        codes[i] = (uint8_t)i;
    const ref_tensor all = {REF_F32, 256, values};
    for (ref_block_format format = REF_MXFP4; format <= REF_NVFP4; format++) {
        ref_unpack_elements(format, codes, &all);
        ref_pack_elements(format, &all, again);
        assert_memory_equal(codes, again, 32 * (size_t)ref_block_format_of(format)->element_bits);
        ref_unpack_scales(format, codes, &all);
        ref_pack_scales(format, &all, again);
        assert_memory_equal(codes, again, sizeof codes);
    }
    assert_true(ref_scale_value(REF_MXFP4, 0) == 0x1p-127 &&
                isnan(ref_scale_value(REF_MXFP4, 255)));
    assert_true(ref_scale_value(REF_NVFP4, 0x38) == 1);
}

static void add_step(void *text, const char *formula, const char *value) {
    message_set(text, "%s%s = %s; ", ((message *)text)->text, formula, value);
}

static void expect_steps(ref_call call, size_t element, const char *ending) {
    message steps = {""};
    ref_trace_block(&call, 0, element, &(ref_trace){add_step, &steps});
    assert_true(strlen(steps.text) >= strlen(ending));
    assert_string_equal(steps.text + strlen(steps.text) - strlen(ending), ending);
    call_free(&call);
}

/* Verifies: REF-1 */
static void a_block_reports_its_steps(void **state) {
    (void)state;
    ref_call call = one_block(REF_BLOCK_QUANTIZE, "ggml", REF_Q8_0);
    ref_put(&call.x, 0, -254);
    ref_put(&call.x, 1, 1);
    expect_steps(call_copy(&call), SIZE_MAX, "a = -254; d = f32(a / 127) = 2; r = inv(d) = 0.5; ");
    expect_steps(call, 1, "r = inv(d) = 0.5; v = f32(x * r) = 0.5; rha(v) = 1; ");
    expect_steps(one_block(REF_BLOCK_QUANTIZE, "modelopt", REF_NVFP4), SIZE_MAX,
                 "c = f32(s * t) = 1; ");
    expect_steps(one_block(REF_BLOCK_DEQUANTIZE, "torchao", REF_NVFP4), 3,
                 "t = 1; c = f32(s * t) = 1; q * c = 0; ");
}

/* Whether the answer for a block of `x` is still accepted with these bits at a byte's place. */
static bool concedes(const char *dialect, ref_block_format format, double x, size_t at,
                     unsigned bits) {
    ref_call call = one_block(REF_BLOCK_QUANTIZE, dialect, format);
    for (size_t i = 0; i < call.x.count; i++)
        ref_put(&call.x, i, x);
    ref_result ours = result_of(&call), theirs = result_copy(&ours);
    const ref_tensor *changed = theirs.bytes.data ? &theirs.bytes : &theirs.y;
    ref_put(changed, at, bits % 256);
    ref_put(changed, at + 1, bits >> 8);
    const bool agrees = result_judge(&call, &ours, &theirs, true).count == 0;
    result_free(&ours);
    result_free(&theirs);
    call_free(&call);
    return agrees;
}

/* Verifies: REF-6 */
static void another_kernel_may_store_any_nan(void **state) {
    (void)state;
    assert_true(concedes("ggml", REF_Q4_1, INFINITY, 0, 0xfe01));
    assert_true(concedes("ggml", REF_Q8_1, INFINITY, 2, 0xffff));
    assert_false(concedes("ggml", REF_Q4_1, INFINITY, 0, 0x7c00));
    assert_false(concedes("ggml", REF_Q4_1, 1, 0, 0x7e00));
    assert_false(concedes("ggml", REF_MXFP4, 1, 0, 0x7e00));
    assert_false(concedes("ocp", REF_MXFP4, 1, 0, 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_format_and_a_shape_must_fit),
        cmocka_unit_test(the_dialect_and_the_format_say_which_slots_there_are),
        cmocka_unit_test(stored_values_must_be_ones_of_the_format),
        cmocka_unit_test(quantize_has_a_domain_in_each_format),
        cmocka_unit_test(dequantize_has_a_domain_in_each_format),
        cmocka_unit_test(elements_are_packed_with_their_low_bits_first),
        cmocka_unit_test(every_code_has_a_value_of_its_own),
        cmocka_unit_test(a_block_reports_its_steps),
        cmocka_unit_test(another_kernel_may_store_any_nan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The calls on block formats: their layouts, their sizes and their refusals. */
#include "api_fixture.h"

enum { FILL = 0xa5, COUNT = 256 };

static struct {
    float values[COUNT];
    uint8_t bytes[2 * COUNT], scales[COUNT];
} buffers, before;

static exactq_block_desc blocks_of(exactq_format format, exactq_dialect dialect, size_t count) {
    exactq_block_desc desc = {.size = sizeof desc,
                              .format = format,
                              .dialect = dialect,
                              .in = EXACTQ_F32,
                              .count = count,
                              .tensor_scale = format == EXACTQ_NVFP4};
    assert_int_equal(exactq_block_sizes(&desc, &desc.byte_count, &desc.scale_count), EXACTQ_OK);
    return desc;
}

/* A valid description with some fields changed, by way of a local descriptor `d`. */
#define BLOCKS(format, dialect, ...)                                                               \
    (d = blocks_of(EXACTQ_##format, EXACTQ_##dialect, COUNT), __VA_ARGS__, &d)

static void expect_status(exactq_status status, exactq_status wanted) {
    assert_int_equal(status, wanted);
    if (status != EXACTQ_OK)
        assert_memory_equal(&buffers, &before, sizeof buffers);
    before = buffers;
}

static int fill_buffers(void **state) {
    (void)state;
    memset(&buffers, 0x21, sizeof buffers);
    before = buffers;
    return 0;
}

static void expect_both_with(const exactq_block_desc *desc, void *values, void *bytes, void *scales,
                             exactq_status wanted) {
    fill_buffers(NULL);
    expect_status(exactq_block_quantize(desc, values, bytes, scales), wanted);
    expect_status(exactq_block_dequantize(desc, bytes, scales, values), wanted);
}

static void expect_both(const exactq_block_desc *desc, exactq_status wanted) {
    expect_both_with(desc, buffers.values, buffers.bytes, buffers.scales, wanted);
}

static exactq_status quantize(const exactq_block_desc *desc) {
    return exactq_block_quantize(desc, buffers.values, buffers.bytes, buffers.scales);
}

static exactq_status dequantize(const exactq_block_desc *desc) {
    return exactq_block_dequantize(desc, buffers.bytes, buffers.scales, buffers.values);
}

/* The block starts with `x`, and zeros follow. Its bytes must start with `bytes`. */
static void expect_layout(exactq_block_desc desc, const float x[4], const char *bytes, size_t count,
                          uint8_t scale) {
    for (desc.isa = EXACTQ_ISA_SCALAR; exactq_isa_name(desc.isa); desc.isa++) {
        if (!exactq_isa_available(desc.isa))
            continue;
        memset(&buffers, FILL, sizeof buffers);
        memcpy(memset(buffers.values, 0, sizeof buffers.values), x, 4 * sizeof *x);
        assert_int_equal(quantize(&desc), EXACTQ_OK);
        assert_memory_equal(buffers.bytes, bytes, count);
        assert_int_equal(buffers.bytes[desc.byte_count], FILL);
        assert_int_equal(buffers.scales[0], scale);
        memset(buffers.values, FILL, sizeof buffers.values);
        assert_int_equal(dequantize(&desc), EXACTQ_OK);
        assert_memory_equal(buffers.values, x, 4 * sizeof *x);
    }
}

/* Verifies: LIB-9 */
static void ggml_blocks_are_little_endian_on_every_cpu(void **state) {
    (void)state;
    const float x[] = {127, -2, 3, 1};
    expect_layout(blocks_of(EXACTQ_Q8_0, EXACTQ_GGML, 32), x, "\x00\x3c\x7f\xfe\x03\x01", 6, FILL);
    expect_layout(blocks_of(EXACTQ_Q8_1, EXACTQ_GGML, 32), x, "\x00\x3c\x08\x58\x7f", 5, FILL);
    expect_layout(blocks_of(EXACTQ_Q8_K, EXACTQ_GGML, 256), x, "\x00\x00\x80\xbf\x81\x02", 6, FILL);
    expect_layout(blocks_of(EXACTQ_Q5_0, EXACTQ_GGML, 32), (float[]){-16, 1, -1, 15},
                  "\x00\x3c\xfa\xff\xff\xff\x00\x01\x0f\x0f", 10, FILL);
    expect_layout(blocks_of(EXACTQ_MXFP4, EXACTQ_GGML, 32), (float[]){12, -1, 2, 0},
                  "\x80\x07\x09\x02\x00", 5, FILL);
}

/* Verifies: LIB-9 */
static void packed_elements_start_in_the_lowest_bits(void **state) {
    (void)state;
    const float x[] = {12, -1, 2, 0};
    expect_layout(blocks_of(EXACTQ_MXFP4, EXACTQ_OCP, 32), x, "\x97\x02\x00", 3, 128);
    /* The codes are 0x1c, 0x24, 0x08 and 0. */
    expect_layout(blocks_of(EXACTQ_MXFP6_E2M3, EXACTQ_OCP, 32), x, "\x1c\x89\x00\x00", 4, 128);
    expect_layout(blocks_of(EXACTQ_NVFP4, EXACTQ_TORCHAO, 16), x, "\x97\x02\x00", 3, 0x40);
}

/* Verifies: LIB-9 */
static void sizes_and_names(void **state) {
    (void)state;
    assert_int_equal(blocks_of(EXACTQ_Q4_K, EXACTQ_GGML, 512).byte_count, 288);
    assert_int_equal(blocks_of(EXACTQ_MXFP4, EXACTQ_GGML, 64).byte_count, 34);
    assert_int_equal(blocks_of(EXACTQ_MXFP4, EXACTQ_GGML, 64).scale_count, 0);
    assert_int_equal(blocks_of(EXACTQ_MXFP4, EXACTQ_OCP, 64).byte_count, 32);
    assert_int_equal(blocks_of(EXACTQ_NVFP4, EXACTQ_MODELOPT, 64).scale_count, 4);
    assert_int_equal(exactq_block_length(EXACTQ_Q6_K), 256);
    assert_int_equal(exactq_block_length(0), 0);
    assert_string_equal(exactq_format_name(EXACTQ_Q4_K), "q4_K");
    assert_null(exactq_format_name(EXACTQ_NVFP4 + 1));

    exactq_block_desc d;
    size_t size = 7;
    assert_int_equal(exactq_block_sizes(BLOCKS(Q8_0, GGML, d.count = 1), &size, &size),
                     EXACTQ_ERROR_COUNT);
    assert_int_equal(exactq_block_sizes(BLOCKS(Q8_0, GGML, d.count = 0), NULL, &size),
                     EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_block_sizes(&d, &size, NULL), EXACTQ_ERROR_NULL);
    assert_int_equal(size, 7);
}

/* Verifies: REFUSE-21 */
static void a_bad_description_is_refused_by_name(void **state) {
    (void)state;
    exactq_block_desc d;
    expect_both(NULL, EXACTQ_ERROR_NULL);
    expect_both(BLOCKS(Q8_0, GGML, d.isa = 99), EXACTQ_ERROR_ISA);
    expect_both(BLOCKS(Q8_0, GGML, d.format = 0), EXACTQ_ERROR_FORMAT);
    expect_both(BLOCKS(Q8_0, GGML, d.format = 33), EXACTQ_ERROR_FORMAT);
    expect_both(BLOCKS(Q8_0, GGML, d.dialect = EXACTQ_GGML_FMA), EXACTQ_ERROR_FORMAT);
    expect_both(BLOCKS(Q8_0, GGML, d.dialect = EXACTQ_ONNX), EXACTQ_ERROR_DIALECT);
    expect_both(BLOCKS(Q8_0, GGML, d.count -= 16), EXACTQ_ERROR_COUNT);
    expect_both(BLOCKS(Q8_K, GGML, d.count = 32), EXACTQ_ERROR_COUNT);
    expect_both(BLOCKS(Q8_0, GGML, d.count = SIZE_MAX - 31), EXACTQ_ERROR_COUNT);
    expect_both(BLOCKS(Q8_0, GGML, d.byte_count--), EXACTQ_ERROR_BYTE_COUNT);
    expect_both(BLOCKS(Q8_0, GGML, d.byte_count++), EXACTQ_ERROR_BYTE_COUNT);
    expect_both(BLOCKS(Q8_0, GGML, d.scale_count = 8), EXACTQ_ERROR_SCALE_COUNT);
    expect_both(BLOCKS(MXFP4, OCP, d.scale_count = 0), EXACTQ_ERROR_SCALE_COUNT);
    expect_both(BLOCKS(MXFP4, OCP, d.tensor_scale = 1), EXACTQ_ERROR_TENSOR_SCALE);
    const float bad[] = {0, -1, INFINITY, NAN};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        expect_both(BLOCKS(NVFP4, TORCHAO, d.tensor_scale = bad[i]), EXACTQ_ERROR_TENSOR_SCALE);

    expect_status(quantize(BLOCKS(Q4_K, GGML, d.in = EXACTQ_F32)), EXACTQ_ERROR_FORMAT);
    expect_status(quantize(BLOCKS(Q8_0, GGML, d.in = EXACTQ_BF16)), EXACTQ_ERROR_TYPES);
    expect_status(quantize(BLOCKS(MXFP4, TORCHAO, d.in = EXACTQ_F16)), EXACTQ_ERROR_TYPES);
    expect_status(quantize(BLOCKS(MXFP4, OCP, d.in = 32 + EXACTQ_F32)), EXACTQ_ERROR_TYPES);
    expect_status(dequantize(BLOCKS(MXFP4, OCP, d.in = 0)), EXACTQ_OK);
}

/* Verifies: REFUSE-21 */
static void a_later_descriptor_is_taken_until_it_sets_a_new_field(void **state) {
    (void)state;
    struct {
        exactq_block_desc known;
        uint32_t added;
    } later = {blocks_of(EXACTQ_Q4_0, EXACTQ_GGML, COUNT), 0};
    later.known.size = sizeof later.known + sizeof later.added;
    expect_both(&later.known, EXACTQ_OK);
    later.added = UINT32_MAX;
    expect_both(&later.known, EXACTQ_ERROR_DESC_SIZE);
    later.known.size = 0;
    expect_both(&later.known, EXACTQ_ERROR_DESC_SIZE);
    later.known.size = 1 << 20;
    expect_both(&later.known, EXACTQ_ERROR_DESC_SIZE);
}

/* Verifies: REFUSE-21 */
static void buffers_must_be_there_and_apart(void **state) {
    (void)state;
    const exactq_block_desc mx = blocks_of(EXACTQ_MXINT8, EXACTQ_OCP, COUNT);
    uint8_t *values = (uint8_t *)buffers.values, *bytes = buffers.bytes, *scales = buffers.scales;
    expect_both_with(&mx, NULL, bytes, scales, EXACTQ_ERROR_NULL);
    expect_both_with(&mx, values, NULL, scales, EXACTQ_ERROR_NULL);
    expect_both_with(&mx, values, bytes, NULL, EXACTQ_ERROR_NULL);
    expect_both_with(&mx, values, values, scales, EXACTQ_ERROR_OVERLAP);
    expect_both_with(&mx, values, bytes - 1, scales, EXACTQ_ERROR_OVERLAP);
    expect_both_with(&mx, values, bytes, values + 5, EXACTQ_ERROR_OVERLAP);
    expect_both_with(&mx, values, bytes, bytes + COUNT - 1, EXACTQ_ERROR_OVERLAP);
    expect_both_with(&mx, values, bytes + 1, bytes, EXACTQ_ERROR_OVERLAP);
    expect_both_with(&mx, values, bytes, bytes + COUNT, EXACTQ_OK);
    const exactq_block_desc ggml = blocks_of(EXACTQ_Q4_0, EXACTQ_GGML, COUNT);
    expect_both_with(&ggml, values, bytes, NULL, EXACTQ_OK);
    const exactq_block_desc empty = blocks_of(EXACTQ_NVFP4, EXACTQ_TORCHAO, 0);
    expect_both_with(&empty, NULL, NULL, NULL, EXACTQ_OK);
}

/* Verifies: REFUSE-21 */
static void only_a_negative_scale_of_nvfp4_is_refused(void **state) {
    const exactq_block_desc desc = blocks_of(EXACTQ_NVFP4, EXACTQ_TORCHAO, COUNT);
    for (int code = 0; code <= UINT8_MAX; code++) {
        fill_buffers(state);
        before.scales[desc.scale_count - 1] = buffers.scales[desc.scale_count - 1] = (uint8_t)code;
        expect_status(dequantize(&desc),
                      code > 0x80 && code < 0xff ? EXACTQ_ERROR_NEGATIVE_SCALE : EXACTQ_OK);
    }
}

/* Verifies: LIB-9, REFUSE-21 */
static void the_tensor_scale_rests_on_the_largest_finite_magnitude(void **state) {
    (void)state;
    exactq_block_desc d;
    float x[COUNT] = {[3] = INFINITY, [9] = NAN, [20] = 5, [COUNT - 1] = -5376};
    float t = 0;
    assert_int_equal(exactq_block_tensor_scale(BLOCKS(NVFP4, TORCHAO, d.tensor_scale = 0), x, &t),
                     EXACTQ_OK);
    assert_true(t == 2);
    assert_int_equal(exactq_block_tensor_scale(&d, NULL, &t), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_block_tensor_scale(&d, x, NULL), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_block_tensor_scale(BLOCKS(NVFP4, TORCHAO, d.count = 8), x, &t),
                     EXACTQ_ERROR_COUNT);
    assert_int_equal(exactq_block_tensor_scale(BLOCKS(MXFP4, OCP, d.count = 32), x, &t),
                     EXACTQ_ERROR_TENSOR_SCALE);
    assert_true(t == 2);
    assert_int_equal(exactq_block_tensor_scale(BLOCKS(NVFP4, TORCHAO, d.count = 0), NULL, &t),
                     EXACTQ_OK);
    assert_true(t == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ggml_blocks_are_little_endian_on_every_cpu),
        cmocka_unit_test(packed_elements_start_in_the_lowest_bits),
        cmocka_unit_test(sizes_and_names),
        cmocka_unit_test(a_bad_description_is_refused_by_name),
        cmocka_unit_test(a_later_descriptor_is_taken_until_it_sets_a_new_field),
        cmocka_unit_test(buffers_must_be_there_and_apart),
        cmocka_unit_test(only_a_negative_scale_of_nvfp4_is_refused),
        cmocka_unit_test(the_tensor_scale_rests_on_the_largest_finite_magnitude),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

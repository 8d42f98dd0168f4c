/* add, sub, mul and lookup: results that were worked out by hand, shapes, buffers and refusals. */
#include "api_fixture.h"

#define FOR_EACH_ISA(isa)                                                                          \
    for ((isa) = EXACTQ_ISA_SCALAR; exactq_isa_name(isa); (isa)++)                                 \
        if (exactq_isa_available(isa))

enum { UNTOUCHED = 0x5a };

/* A valid job, on a 2 x 3 tensor and one row, whose result is x + w. */
static exactq_desc sum_of(exactq_type type) {
    static const float one = 1;
    exactq_desc desc = job_of(EXACTQ_ADD, EXACTQ_TFLITE);
    desc.in = desc.w_type = desc.out = type;
    desc.scale = desc.w_scale = &one;
    desc.w_scale_count = desc.w_rank = 1;
    desc.w_shape = desc.shape + 1;
    desc.out_scale = 1;
    return desc;
}

#define SUM_WITH(...) (d = sum_of(EXACTQ_I8), __VA_ARGS__, d)

static size_t width_of(exactq_type type) {
    return type == EXACTQ_I16 ? 2 : 1;
}

static void put(exactq_type type, char *values, size_t index, int32_t value) {
    if (type == EXACTQ_I16)
        memcpy(values + 2 * index, &(int16_t){(int16_t)value}, 2);
    else
        values[index] = (char)value;
}

typedef struct pair_case {
    exactq_op op;
    exactq_dialect dialect;
    exactq_type type;
    float scale, w_scale, out_scale;
    int32_t zero_point, w_zero_point, out_zero_point;
    int32_t x, w, y;
    const char *kernel;
} pair_case;

#define PAIR(op, dialect, type, ...) {EXACTQ_##op, EXACTQ_##dialect, EXACTQ_##type, __VA_ARGS__}

/* Runs `count` copies of the pair, so that it goes through the body and the tail of every ISA. */
enum { MANY = 151 };

static void assert_pair(const pair_case *c, size_t count, const int32_t *clamp) {
    exactq_desc desc = sum_of(c->type);
    desc.op = c->op;
    desc.dialect = c->dialect;
    desc.rank = desc.zero_point_count = desc.w_zero_point_count = 1;
    desc.shape = desc.w_shape = &count;
    desc.scale = &c->scale;
    desc.w_scale = &c->w_scale;
    desc.out_scale = c->out_scale;
    desc.zero_point = &c->zero_point;
    desc.w_zero_point = &c->w_zero_point;
    desc.out_zero_point = c->out_zero_point;
    if (clamp) {
        desc.clamp = true;
        desc.out_min = clamp[0];
        desc.out_max = clamp[1];
    }
    char x[2 * MANY];
    char w[sizeof x];
    char y[sizeof x + 1];
    char wanted[sizeof y];
    memset(wanted, UNTOUCHED, sizeof wanted);
    for (size_t i = 0; i < count; i++) {
        put(c->type, x, i, c->x);
        put(c->type, w, i, c->w);
        put(c->type, wanted, i, c->y);
    }
    FOR_EACH_ISA(desc.isa) {
        assert_kernel(&desc, c->kernel);
        memset(y, UNTOUCHED, sizeof y);
        assert_int_equal(exactq_apply_binary(&desc, x, w, y), EXACTQ_OK);
        assert_memory_equal(y, wanted, sizeof y);
    }
}

#define ASSERT_PAIRS(cases)                                                                        \
    for (size_t i = 0; i < sizeof(cases) / sizeof *(cases); i++)                                   \
    assert_pair(&(cases)[i], MANY, NULL)

/* Verifies: LIB-1 */
static void sums_with_one_shift(void **state) {
    (void)state;
    static const pair_case cases[] = {
        /* -0.5, and 4 - 0.5 + 3 */
        PAIR(ADD, XNNPACK, I8, 0.5F, 0.25F, 1, 0, 0, 0, -1, 0, 0, "add_shift_up"),
        PAIR(ADD, ONNX_ARM, I8, 0.5F, 0.25F, 1, 0, 0, 0, -1, 0, -1, "add_shift_away"),
        PAIR(SUB, XNNPACK, U8, 0.5F, 0.25F, 1, 200, 4, 3, 208, 6, 7, "add_shift_up"),
        /* The greatest sums, with the least shift and with the greatest: -510 / 1024 is near a tie.
         */
        PAIR(ADD, ONNX_ARM, U8, 0x1.fffffep21F, 0x1.fffffep21F, 1, 0, 0, 0, 255, 255, 255,
             "add_shift_away"),
        PAIR(ADD, XNNPACK, U8, 0x1.fffffep-11F, 0x1.fffffep-11F, 1, 255, 255, 9, 0, 0, 9,
             "add_shift_up"),
        PAIR(ADD, XNNPACK, U8, 0x1.fffffep-11F, 0x1.fffffep-11F, 1, 0, 0, 9, 255, 255, 9,
             "add_shift_up"),
        /* A shift to the left: the multipliers are 2^20 and 1, in units of 4. */
        PAIR(ADD, XNNPACK, I8, 0x1p22F, 5, 1, 0, 0, 1, 0, -7, -27, "add_shift_wide"),
        PAIR(SUB, XNNPACK, I8, 0x1p22F, 0x1p22F, 1, 0, 0, 1, 5, 5, 1, "add_shift_wide"),
        PAIR(ADD, ONNX_ARM, U8, 1, 1, 0x1p20F, 0, 0, 9, 255, 255, 9, "add_shift_wide"),
        /* Ratios of 0 and of infinity. */
        PAIR(ADD, XNNPACK, I8, 1e-30F, 1e-30F, 1e30F, 0, 0, 9, 127, 127, 9, "add_shift_wide"),
        PAIR(ADD, XNNPACK, I8, 1e30F, 1, 1e-30F, 3, 0, 9, 3, 100, 9, "add_shift_wide"),
        PAIR(ADD, XNNPACK, I8, 1e30F, 1, 1e-30F, 3, 0, 9, 2, 100, -128, "add_shift_wide"),
    };
    ASSERT_PAIRS(cases);
}

/* Verifies: LIB-1 */
static void sums_of_rescaled_operands(void **state) {
    (void)state;
    static const pair_case cases[] = {
        /* -1.5, -2.5 and 2.5, with either operand at the greater scale. */
        PAIR(ADD, TFLITE, I8, 1, 0.5F, 1, 0, 0, 0, -1, -1, -2, "add_twice"),
        PAIR(ADD, TFLITE_SINGLE, I8, 1, 0.5F, 1, 0, 0, 0, -1, -1, -1, "add_once"),
        PAIR(SUB, TFLITE, U8, 0.5F, 1, 1, 200, 10, 50, 203, 14, 47, "add_twice"),
        PAIR(SUB, TFLITE_SINGLE, U8, 0.5F, 1, 1, 200, 10, 50, 203, 14, 48, "add_once"),
        PAIR(SUB, TFLITE, I16, 1, 0.5F, 1, 0, 0, 0, 10003, 20001, 3, "add_twice"),
        PAIR(ADD, TFLITE_SINGLE, I16, 1, 1, 1, 0, 0, -7, 30000, 10000, 32767, "add_once"),
        /* The inner rescaling gives the tie -7.5 or -8.5, and the outer one divides by 16. */
        PAIR(ADD, TFLITE, I8, 1, 0x1p-20F, 0x1p-15F, 0, 0, 0, 0, -15, -1, "add_twice"),
        PAIR(ADD, TFLITE_SINGLE, I8, 1, 0x1p-20F, 0x1p-15F, 0, 0, 0, 0, -17, 0, "add_once"),
        /* (65535 - 16384) / 4 */
        PAIR(ADD, TFLITE, I16, 1, 0.5F, 4, -32768, 0, 0, 32767, -32768, 12288, "add_wide"),
        /* Last factors of 1/2 and 2, on sums of -3 and 3. */
        PAIR(SUB, TFLITE, I8, 1, 0x1p-20F, 0x1p-18F, 0, 0, 0, 0, 6, -1, "add_wide"),
        PAIR(ADD, TFLITE_SINGLE, U8, 0x1p-20F, 1, 0x1p-20F, 0, 0, 0, 6, 0, 6, "add_wide"),
    };
    ASSERT_PAIRS(cases);
}

/* Verifies: LIB-1 */
static void fused_sums(void **state) {
    (void)state;
    static const pair_case cases[] = {
        PAIR(ADD, ONNX, I8, 0.5F, 0.25F, 1, 0, 0, 1, 3, 0, 2, "add_fused"),
        PAIR(ADD, ONNX, U8, 1, 2, 6, 3, 5, 7, 2, 13, 9, "add_fused"),
        PAIR(ADD, ONNX, I8, 1e30F, 1, 1, 0, 0, 9, 1, 0, 127, "add_fused"),
        PAIR(ADD, ONNX, I8, 1e30F, 1, 1e-30F, 0, 0, 9, 1, 0, 9, "add_fused"), /* inf * 0 */
    };
    ASSERT_PAIRS(cases);
    /* Alone, the second pair is swapped, and its 9.5 comes out a little higher. */
    assert_pair(&(pair_case)PAIR(ADD, ONNX, U8, 1, 2, 6, 3, 5, 7, 2, 13, 10, "add_fused"), 1, NULL);
}

/* Verifies: LIB-1 */
static void products(void **state) {
    (void)state;
    static const pair_case cases[] = {
        /* 0.25, which two roundings take to 1, and -1.5 + 1 */
        PAIR(MUL, TFLITE, U8, 0.5F, 0.5F, 1, 200, 7, 0, 201, 8, 1, "mul_twice"),
        PAIR(MUL, TFLITE_SINGLE, U8, 0.5F, 0.5F, 1, 200, 7, 0, 201, 8, 0, "mul_once"),
        PAIR(MUL, TFLITE, I8, 0.5F, 0.5F, 1, 0, 0, 1, -2, 3, -1, "mul_twice"),
        PAIR(MUL, XNNPACK_RNDNU, I8, 0.5F, 0.5F, 1, 0, 0, 1, -2, 3, 0, "mul_once"),
        PAIR(MUL, XNNPACK, I8, 0.5F, 0.5F, 1, 0, 0, 1, -2, 3, -1, "mul_f32"),
        PAIR(MUL, ONNX, I8, 0.5F, 0.5F, 1, 0, 0, 1, -2, 3, 0, "mul_add_f32"),
        /* A sixth is rounded up in f32. The product is 100.500003, which is 100.5 in f32. */
        PAIR(MUL, ONNX, I8, 1, 1, 6, 0, 0, -100, 9, 67, 0, "mul_add_f32"),
        PAIR(MUL, ONNX_ARM, I8, 1, 1, 6, 0, 0, -100, 9, 67, 1, "mul_fused"),
        PAIR(MUL, TFLITE, I16, 1, 1, 49152, 0, 0, 0, 31190, 30001, 19037, "mul_twice"),
        PAIR(MUL, TFLITE_LEGACY, I16, 1, 1, 49152, 0, 0, 0, 31190, 30001, 19038, "mul_twice"),
        /* A left shift that fits, one that may not, and 65535^2 / 2^18 */
        PAIR(MUL, TFLITE, I8, 3, 1, 1, 0, 0, 0, -5, 7, -105, "mul_twice"),
        PAIR(MUL, TFLITE_SINGLE, I16, 3, 1, 1, 0, 0, 0, -5, 7, -105, "mul_wide"),
        PAIR(MUL, TFLITE, I16, 1, 1, 0x1p18F, -32768, 32767, 0, 32767, -32768, -16384, "mul_wide"),
        /* Infinite ratios, and a subnormal one. */
        PAIR(MUL, XNNPACK_RNDNU, U8, 1e30F, 1e30F, 1, 0, 0, 9, 0, 1, 9, "mul_wide"),
        PAIR(MUL, TFLITE_LEGACY, I8, 1e30F, 1e30F, 1, 0, 0, 9, -1, 1, -128, "mul_wide"),
        PAIR(MUL, XNNPACK, U8, 1e30F, 1e30F, 1, 0, 0, 9, 255, 255, 255, "mul_f32"),
        PAIR(MUL, ONNX_ARM, U8, 1e30F, 1e30F, 1, 0, 0, 9, 0, 255, 9, "mul_fused"),
        PAIR(MUL, ONNX, U8, 1e-20F, 1e-20F, 1, 0, 0, 9, 255, 255, 9, "mul_add_f32"),
    };
    ASSERT_PAIRS(cases);
}

/* Verifies: LIB-1, RULE-4 */
static void the_clamp_comes_last(void **state) {
    (void)state;
    static const pair_case cases[] = {
        PAIR(ADD, XNNPACK, U8, 1, 1, 1, 0, 0, 20, 15, 15, 40, "add_shift_up"),
        PAIR(SUB, TFLITE, I16, 1, 1, 1, 0, 0, 20, 0, 15, 10, "add_twice"),
        PAIR(ADD, ONNX, I8, 1e30F, 1, 1e-30F, 0, 0, 9, 1, 0, 10, "add_fused"),
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_pair(&cases[i], MANY, (int32_t[]){10, 40});
}

/* Buffers are at odd addresses, and the ranges run from last to first. */
static void assert_repeats(exactq_type type, size_t rows, size_t columns, size_t w_count) {
    const size_t count = rows * columns;
    const size_t bytes = count * width_of(type);
    exactq_desc desc = sum_of(type);
    desc.shape = (size_t[]){rows, columns};
    desc.w_rank = 3;
    desc.w_shape = (size_t[]){1, w_count == count ? rows : 1, w_count == 1 ? 1 : columns};
    char *const memory = malloc(4 * (bytes + 2));
    char *const x = memory + 1;
    char *const w = x + bytes + 1;
    char *const y = w + bytes + 1;
    char *const wanted = y + bytes + 1;
    for (size_t i = 0; i < count; i++) {
        put(type, x, i, (int32_t)(i % 59));
        put(type, w, i, i < w_count ? (int32_t)(i % 61) : -1);
        put(type, wanted, i, (int32_t)(i % 59 + i % w_count % 61));
    }
    wanted[bytes] = UNTOUCHED;
    FOR_EACH_ISA(desc.isa) {
        char *plan_memory;
        const exactq_plan *plan = plan_of(&desc, &plan_memory);
        const size_t cuts[] = {count, count - 1, count / 3, count / 3, 0};
        memset(y, UNTOUCHED, bytes + 1);
        for (size_t i = 0; i < 4; i++) {
            assert_int_equal(exactq_run_binary_range(plan, x, w, y, cuts[i + 1], cuts[i]),
                             EXACTQ_OK);
            assert_true(cuts[i + 1] == 0 || y[cuts[i + 1] * width_of(type) - 1] == UNTOUCHED);
        }
        assert_memory_equal(y, wanted, bytes + 1);
        assert_int_equal(exactq_run_binary(plan, memcpy(y, x, bytes), w, y), EXACTQ_OK);
        assert_memory_equal(y, wanted, bytes + 1);
        if (w_count == count) {
            assert_int_equal(exactq_run_binary(plan, x, memcpy(y, w, bytes), y), EXACTQ_OK);
            assert_memory_equal(y, wanted, bytes + 1);
        }
        free(plan_memory);
    }
    free(memory);
}

/* Verifies: LIB-2, LIB-4, LIB-6 */
static void w_is_a_tensor_a_row_or_a_value(void **state) {
    (void)state;
    static const size_t shapes[][2] = {{1, 1},    {2, 3},    {1500, 3}, {3, 64},
                                       {5, 1023}, {3, 1024}, {3, 2047}, {2, 2049}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        const size_t w_counts[] = {shapes[i][0] * shapes[i][1], shapes[i][1], 1};
        for (size_t k = 0; k < 3; k++) {
            assert_repeats(EXACTQ_I8, shapes[i][0], shapes[i][1], w_counts[k]);
            assert_repeats(EXACTQ_I16, shapes[i][0], shapes[i][1], w_counts[k]);
        }
    }
}

/* Verifies: LIB-4 */
static void empty_tensors_and_scalars(void **state) {
    (void)state;
    exactq_desc d = SUM_WITH(d.shape = (size_t[]){0, 3});
    assert_int_equal(exactq_apply_binary(&d, NULL, NULL, NULL), EXACTQ_OK);
    d = SUM_WITH(d.rank = d.w_rank = 0, d.shape = d.w_shape = NULL);
    int8_t value = 21;
    assert_int_equal(exactq_apply_binary(&d, &value, &value, &value), EXACTQ_OK);
    assert_int_equal(value, 42);
}

static void assert_untouched(const char *memory, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        assert_int_equal(memory[i], UNTOUCHED);
}

static void refused(exactq_desc desc, exactq_status status, const char *field) {
    static const char zeros[64];
    char y[1024];
    const exactq_plan *plan = NULL;
    memset(y, UNTOUCHED, sizeof y);
    assert_int_equal(exactq_apply_binary(&desc, zeros, zeros, y), status);
    assert_int_equal(exactq_plan_init(&desc, y, sizeof y, &plan), status);
    assert_untouched(y, sizeof y);
    assert_non_null(strstr(exactq_status_message(status), field));
}

/* Verifies: REFUSE-1, REFUSE-2, REFUSE-7, REFUSE-8, REFUSE-13, REFUSE-16 */
static void descriptors_that_are_refused(void **state) {
    (void)state;
    exactq_desc d;
    refused(SUM_WITH(d.op = EXACTQ_SUB, d.dialect = EXACTQ_ONNX), EXACTQ_ERROR_DIALECT, "dialect");
    refused(SUM_WITH(d.dialect = EXACTQ_TFLITE_LEGACY), EXACTQ_ERROR_DIALECT, "dialect");
    refused(SUM_WITH(d.out = EXACTQ_U8), EXACTQ_ERROR_TYPES, "out");
    refused(SUM_WITH(d = sum_of(EXACTQ_I16), d.dialect = EXACTQ_XNNPACK), EXACTQ_ERROR_TYPES, "in");
    refused(SUM_WITH(d.w_type = EXACTQ_U8), EXACTQ_ERROR_W_TYPE, "w_type");
    refused(SUM_WITH(d.w_type = 0), EXACTQ_ERROR_W_TYPE, "w_type");

    const size_t shapes[][3] = {{1, 1, 2}, {1, 2, 1}, {1, 3, 3}, {2, 2, 3}, {1, 1, 0}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        refused(SUM_WITH(d.w_rank = 3, d.w_shape = shapes[i]), EXACTQ_ERROR_W_SHAPE, "w_shape");
    refused(SUM_WITH(d.w_rank = 9), EXACTQ_ERROR_W_SHAPE, "w_shape");
    refused(SUM_WITH(d.w_shape = NULL), EXACTQ_ERROR_W_SHAPE, "w_shape");

    refused(SUM_WITH(d.w_scale_count = 0, d.w_scale = NULL), EXACTQ_ERROR_W_SCALE, "w_scale");
    refused(SUM_WITH(d.w_scale = NULL), EXACTQ_ERROR_W_SCALE, "w_scale");
    refused(SUM_WITH(d.w_scale = (float[]){NAN}), EXACTQ_ERROR_W_SCALE, "w_scale");
    refused(SUM_WITH(d.scale = (float[]){0}), EXACTQ_ERROR_SCALE, "scale");
    refused(SUM_WITH(d.out_scale = INFINITY), EXACTQ_ERROR_OUT_SCALE, "out_scale");

    const int32_t zero_points[] = {0, 128};
    const exactq_status status = EXACTQ_ERROR_W_ZERO_POINT;
    refused(SUM_WITH(d.w_zero_point = zero_points), status, "w_zero_point");
    refused(SUM_WITH(d.w_zero_point_count = 1), status, "w_zero_point");
    refused(SUM_WITH(d.w_zero_point_count = 2, d.w_zero_point = zero_points), status,
            "w_zero_point");
    refused(SUM_WITH(d.w_zero_point_count = 1, d.w_zero_point = zero_points + 1), status,
            "w_zero_point");

    refused(SUM_WITH(d.layout = EXACTQ_OI, d.param_count = 2), EXACTQ_ERROR_LAYOUT, "layout");
    refused(SUM_WITH(d.x_row_stride = 4), EXACTQ_ERROR_X_ROW_STRIDE, "x_row_stride");
    refused(SUM_WITH(d.y_row_stride = 4), EXACTQ_ERROR_Y_ROW_STRIDE, "y_row_stride");
    refused(SUM_WITH(d.bias_count = 1, d.bias = zero_points), EXACTQ_ERROR_BIAS, "bias");

    refused(WITH(REQUANTIZE, ONNX, d.w_type = EXACTQ_I8), EXACTQ_ERROR_W_TYPE, "w_type");
    refused(WITH(REQUANTIZE, ONNX, d.w_rank = 1), EXACTQ_ERROR_W_SHAPE, "w_shape");
    refused(WITH(REQUANTIZE, ONNX, d.w_shape = d.shape), EXACTQ_ERROR_W_SHAPE, "w_shape");
    refused(WITH(REQUANTIZE, ONNX, d.w_zero_point_count = 1), status, "w_zero_point");
    refused(WITH(REQUANTIZE, ONNX, d.w_zero_point = zero_points), status, "w_zero_point");
}

static void buffers_refused(exactq_desc desc, const char *x, const char *w, char *y,
                            exactq_status status) {
    char *memory;
    assert_int_equal(exactq_apply_binary(&desc, x, w, y), status);
    assert_int_equal(exactq_run_binary(plan_of(&desc, &memory), x, w, y), status);
    free(memory);
}

/* Verifies: REFUSE-12, REFUSE-15, REFUSE-16 */
static void buffers_that_are_refused(void **state) {
    (void)state;
    char x[64];
    memset(x, UNTOUCHED, sizeof x);
    char *const y = x + 32;
    exactq_desc d;
    const exactq_desc row = sum_of(EXACTQ_I8);
    buffers_refused(row, x, NULL, y, EXACTQ_ERROR_W);
    buffers_refused(job_of(EXACTQ_REQUANTIZE, EXACTQ_ONNX), x, x, y, EXACTQ_ERROR_W);
    buffers_refused(row, y - 5, x, y, EXACTQ_ERROR_OVERLAP);
    buffers_refused(row, x, y - 2, y, EXACTQ_ERROR_OVERLAP);
    buffers_refused(row, x, y, y, EXACTQ_ERROR_OVERLAP);
    buffers_refused(SUM_WITH(d.w_rank = 2, d.w_shape = d.shape), x, y + 5, y, EXACTQ_ERROR_OVERLAP);
    assert_int_equal(exactq_apply(&row, x, y), EXACTQ_ERROR_W);
    assert_int_equal(exactq_run_binary(NULL, x, x, y), EXACTQ_ERROR_NULL);
    assert_untouched(x, sizeof x);
    assert_int_equal(exactq_apply_binary(&row, x, y - 3, y), EXACTQ_OK);
}

/* Verifies: LIB-1, LIB-4 */
static void lookup_of_every_byte_at_every_length(void **state) {
    (void)state;
    enum { LONGEST = 330 };
    uint8_t table[1 + 256];
    uint8_t x[1 + LONGEST];
    for (size_t i = 0; i < sizeof table; i++)
        table[i] = (uint8_t)(i * (2 * i + 37)); /* a permutation, but not a linear one */
    for (size_t i = 0; i < sizeof x; i++)
        x[i] = (uint8_t)(i * 101);
    exactq_isa isa;
    FOR_EACH_ISA(isa) {
        for (size_t count = 0; count < LONGEST; count++) {
            uint8_t y[sizeof x];
            uint8_t in_place[sizeof x];
            uint8_t wanted[sizeof x];
            memcpy(y, x, sizeof x);
            memcpy(in_place, x, sizeof x);
            memcpy(wanted, x, sizeof x);
            for (size_t i = 1; i <= count; i++)
                wanted[i] = table[1 + x[i]];
            assert_int_equal(exactq_lookup(isa, table + 1, x + 1, count, y + 1), EXACTQ_OK);
            assert_int_equal(exactq_lookup(isa, table + 1, in_place + 1, count, in_place + 1),
                             EXACTQ_OK);
            assert_memory_equal(y, wanted, sizeof y);
            assert_memory_equal(in_place, wanted, sizeof y);
        }
    }
}

/* Verifies: LIB-3, REFUSE-12, REFUSE-15, REFUSE-16 */
static void lookups_that_are_refused(void **state) {
    (void)state;
    char table[256 + 16];
    memset(table, UNTOUCHED, sizeof table);
    table[UNTOUCHED] = 0;
    char *const y = table + 256;
    char *const x = y + 8;
    const exactq_isa best = EXACTQ_ISA_BEST;
    assert_int_equal(exactq_lookup(99, table, x, 8, y), EXACTQ_ERROR_ISA);
    assert_int_equal(exactq_lookup(best, NULL, x, 8, y), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_lookup(best, table, NULL, 8, y), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_lookup(best, table, x, 8, NULL), EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_lookup(best, table, x, 8, y - 1), EXACTQ_ERROR_OVERLAP);
    assert_int_equal(exactq_lookup(best, table, x, 8, y + 1), EXACTQ_ERROR_OVERLAP);
    assert_int_equal(exactq_lookup(best, NULL, NULL, 0, NULL), EXACTQ_OK);
    assert_untouched(y - 1, 17);
    assert_int_equal(exactq_lookup(best, table, x, 8, y), EXACTQ_OK);
    assert_memory_equal(y, (char[8]){0}, 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_with_one_shift),
        cmocka_unit_test(sums_of_rescaled_operands),
        cmocka_unit_test(fused_sums),
        cmocka_unit_test(products),
        cmocka_unit_test(the_clamp_comes_last),
        cmocka_unit_test(w_is_a_tensor_a_row_or_a_value),
        cmocka_unit_test(empty_tensors_and_scalars),
        cmocka_unit_test(descriptors_that_are_refused),
        cmocka_unit_test(buffers_that_are_refused),
        cmocka_unit_test(lookup_of_every_byte_at_every_length),
        cmocka_unit_test(lookups_that_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Padded rows give what dense ones do, and their padding is neither read nor written. */
#define _DEFAULT_SOURCE // NOLINT(*reserved-identifier, cert-dcl*): for MAP_ANONYMOUS
#include "api_fixture.h"

#include <sys/mman.h>
#include <unistd.h>

/* As a float, the padding is huge, so a range that took it in would show. */
enum { PADDING = 0x7e, MAX_SETS = 4096 };

typedef struct trial {
    exactq_op op; /* 0 for exactq_dynamic_quantize */
    exactq_type in, out;
    size_t in_bits, out_bits;
} trial;

static const trial trials[] = {
    {EXACTQ_REQUANTIZE, EXACTQ_I32, EXACTQ_I8, 32, 8},
    {EXACTQ_QUANTIZE, EXACTQ_F32, EXACTQ_I4, 32, 4},
    {EXACTQ_DEQUANTIZE, EXACTQ_U2, EXACTQ_F16, 2, 16},
    {0, EXACTQ_F32, EXACTQ_I4, 32, 4},
};

static size_t bytes_of(size_t count, size_t bits) {
    return (count * bits + 7) / 8;
}

/* A copy of a dense tensor with `stride` elements to a row, or a dense copy if that is 0. */
static char *padded(const char *dense, size_t rows, size_t length, size_t stride, size_t bits,
                    size_t *bytes) {
    if (stride == 0) {
        stride = length *= rows;
        rows = 1;
    }
    *bytes = bytes_of((rows - 1) * stride + length, bits);
    char *copy = memset(malloc(*bytes), PADDING, *bytes);
    for (size_t row = 0; row < rows; row++)
        memcpy(copy + bytes_of(row * stride, bits), dense + bytes_of(row * length, bits),
               bytes_of(length, bits));
    return copy;
}

static void run(const exactq_desc *desc, const void *x, void *y, size_t count, bool in_ranges) {
    static exactq_params params[MAX_SETS];
    if (desc->op == 0) {
        assert_int_equal(exactq_dynamic_quantize(desc, x, y, params), EXACTQ_OK);
    } else if (!in_ranges) {
        assert_int_equal(exactq_apply(desc, x, y), EXACTQ_OK);
    } else {
        char *memory;
        const exactq_plan *plan = plan_of(desc, &memory);
        const size_t cuts[] = {0, count / 12 * 4, count / 12 * 4 + 4, count};
        for (size_t i = 3; i > 0; i--)
            assert_int_equal(exactq_run_range(plan, x, y, cuts[i - 1], cuts[i]), EXACTQ_OK);
        free(memory);
    }
}

static char *input_of(const trial *t, size_t count) {
    char *x = malloc(4 * count);
    for (size_t i = 0; i < count; i++) {
        const int32_t value = (int32_t)(i * 7919 % 1009) - 500;
        memcpy(x + 4 * i,
               t->in == EXACTQ_F32 ? (void *)&(float){(float)value / 4} : (const void *)&value, 4);
    }
    return x;
}

static void assert_same_with_padding(const trial *t, exactq_desc desc) {
    const size_t rows = desc.shape[0] * desc.shape[1];
    const size_t length = desc.shape[2];
    const size_t count = rows * length;
    char *dense_x = input_of(t, count);
    char *dense_y = calloc(count, 4);
    run(&desc, dense_x, dense_y, count, false);

    for (unsigned sides = 1; sides <= 3; sides++) {
        desc.x_row_stride = sides & 1 && length * t->in_bits % 8 == 0 ? length + 8 : 0;
        desc.y_row_stride = sides & 2 && length * t->out_bits % 8 == 0 ? length + 4 : 0;
        size_t bytes;
        char *x = padded(dense_x, rows, length, desc.x_row_stride, t->in_bits, &bytes);
        char *wanted = padded(dense_y, rows, length, desc.y_row_stride, t->out_bits, &bytes);
        char *y = malloc(bytes);
        for (int in_ranges = 0; in_ranges < 2; in_ranges++) {
            run(&desc, x, memset(y, PADDING, bytes), count, in_ranges);
            assert_memory_equal(y, wanted, bytes);
        }
        free(x);
        free(wanted);
        free(y);
    }
    free(dense_x);
    free(dense_y);
}

static void assert_each_layout(const trial *t, exactq_isa isa, const size_t shape[3]) {
    static float scale[MAX_SETS];
    for (size_t i = 0; i < MAX_SETS; i++)
        scale[i] = 8 + (float)(i % 13);
    exactq_desc desc = job_of(t->op, EXACTQ_ONNX);
    desc.isa = isa;
    desc.in = t->in;
    desc.out = t->out;
    desc.rank = 3;
    desc.shape = shape;
    desc.scale = scale;
    desc.out_scale = 64;
    assert_same_with_padding(t, desc);
    desc.layout = EXACTQ_PER_AXIS;
    for (desc.axis = 0; desc.axis < 3; desc.axis++) {
        desc.param_count = shape[desc.axis];
        assert_same_with_padding(t, desc);
    }
    if (t->op == EXACTQ_QUANTIZE || t->op == EXACTQ_DEQUANTIZE) {
        desc.axis = 2;
        desc.block = 5;
        desc.param_count = shape[0] * shape[1] * ((shape[2] + 4) / 5);
        assert_same_with_padding(t, desc);
    }
}

/* Verifies: LIB-2, LIB-4 */
static void padded_rows_give_the_dense_result(void **state) {
    (void)state;
    static const size_t shapes[][3] = {{5, 3, 1},   {2, 3, 3},   {3, 2, 12},   {3, 40, 24},
                                       {2, 30, 47}, {2, 2, 300}, {1, 3, 1028}, {2, 2, 1025}};
    for (exactq_isa isa = EXACTQ_ISA_SCALAR; exactq_isa_name(isa); isa++) {
        for (size_t i = 0; i < sizeof shapes / sizeof *shapes && exactq_isa_available(isa); i++) {
            for (size_t k = 0; k < sizeof trials / sizeof *trials; k++)
                assert_each_layout(&trials[k], isa, shapes[i]);
        }
    }
}

/* Each row lies against a page that cannot be touched: first at its start, and then at its end. */
/* Verifies: LIB-4 */
static void padding_is_never_touched(void **state) {
    (void)state;
    enum { ROWS = 3, PAGES = 4, LONGEST = 1030 };
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(NULL, (ROWS + 1) * PAGES * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal(
            mprotect(pages + (row * PAGES + 1) * page, 2 * page, PROT_READ | PROT_WRITE), 0);
    exactq_desc desc = job_of(EXACTQ_QUANTIZE, EXACTQ_ONNX);
    desc.out = EXACTQ_I32;
    desc.x_row_stride = desc.y_row_stride = PAGES * page / 4;
    for (desc.isa = EXACTQ_ISA_SCALAR; exactq_isa_name(desc.isa); desc.isa++) {
        for (size_t length = 1; length <= LONGEST && exactq_isa_available(desc.isa);
             length += length < 40 ? 1 : 330) {
            desc.shape = (size_t[]){ROWS, length};
            char *const starts[] = {pages + page, pages + 3 * page - 4 * length};
            for (size_t i = 0; i < 2; i++) {
                assert_int_equal(exactq_apply(&desc, starts[i], starts[i]), EXACTQ_OK);
                assert_int_equal(exactq_min_max(&desc, (void *)starts[i], &(float){0}, &(float){0}),
                                 EXACTQ_OK);
            }
        }
    }
    munmap(pages, (ROWS + 1) * PAGES * page);
}

/* Verifies: REFUSE-12 */
static void buffers_overlap_by_their_extents(void **state) {
    (void)state;
    exactq_desc desc = job_of(EXACTQ_RESCALE, EXACTQ_TFLITE);
    char room[32] = {0};
    desc.in = EXACTQ_I8;
    desc.x_row_stride = 5;
    assert_int_equal(exactq_apply(&desc, room, room + 7), EXACTQ_ERROR_OVERLAP);
    assert_int_equal(exactq_apply(&desc, room, room + 8), EXACTQ_OK);
    assert_int_equal(exactq_apply(&desc, room, room), EXACTQ_ERROR_OVERLAP);
    desc.y_row_stride = 5;
    assert_int_equal(exactq_apply(&desc, room + 7, room), EXACTQ_ERROR_OVERLAP);
    assert_int_equal(exactq_apply(&desc, room + 8, room), EXACTQ_OK);
    assert_int_equal(exactq_apply(&desc, room, room), EXACTQ_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(padded_rows_give_the_dense_result),
        cmocka_unit_test(padding_is_never_touched),
        cmocka_unit_test(buffers_overlap_by_their_extents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

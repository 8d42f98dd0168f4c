/* Tensors of more than 2^32 elements, in a few megabytes: untouched pages read as zeros, and
 * output that nobody checks goes to one window mapped many times. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <exactq/exactq.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CHANNELS = 3, WINDOW = 1 << 22, MARGIN = 5000 };
static const size_t BOUNDARY = (size_t)1 << 32;
static const size_t COUNT = ((size_t)1 << 32) + MARGIN;
static const int32_t ZERO_POINTS[CHANNELS] = {1, 20, -7};

static void *reserve(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static void fold_onto_one_window(int8_t *memory, size_t bytes) {
    int window = memfd_create("window", 0);
    assert_int_equal(ftruncate(window, WINDOW), 0);
    for (int8_t *at = memory; at < memory + bytes; at += WINDOW)
        assert_ptr_equal(mmap(at, WINDOW, PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_FIXED | MAP_POPULATE, window, 0),
                         at);
    close(window);
}

/* Zeros, but for whole numbers on both sides of element 2^32. */
static float *huge_input(void) {
    float *x = reserve(COUNT * sizeof *x);
    for (size_t i = BOUNDARY - MARGIN; i < COUNT; i++)
        x[i] = (float)(i % 101);
    return x;
}

/* Quantizes begin..COUNT-1 with scale 1, with the channels outermost (axis 0) or innermost. */
static void check_quantize(exactq_isa isa, int axis, size_t begin) {
    size_t shape[2] = {COUNT / CHANNELS, COUNT / CHANNELS};
    shape[axis] = CHANNELS;
    assert_int_equal(shape[0] * shape[1], COUNT);
    const exactq_desc desc = {.size = sizeof desc,
                              .op = EXACTQ_QUANTIZE,
                              .dialect = EXACTQ_ONNX,
                              .in = EXACTQ_F32,
                              .out = EXACTQ_I8,
                              .rank = 2,
                              .shape = shape,
                              .layout = EXACTQ_PER_AXIS,
                              .axis = axis,
                              .param_count = CHANNELS,
                              .scale = (const float[CHANNELS]){1, 1, 1},
                              .zero_point_count = CHANNELS,
                              .zero_point = ZERO_POINTS,
                              .isa = isa};
    static char memory[1 << 16];
    const exactq_plan *plan = NULL;
    assert_int_equal(exactq_plan_init(&desc, memory, sizeof memory, &plan), EXACTQ_OK);

    float *x = huge_input();
    int8_t *y = reserve(COUNT);
    if (begin == 0)
        fold_onto_one_window(y, BOUNDARY - WINDOW);
    assert_int_equal(exactq_run_range(plan, x, y, begin, COUNT), EXACTQ_OK);
    for (size_t i = BOUNDARY - MARGIN; i < COUNT; i++) {
        size_t channel = axis == 0 ? i / shape[1] : i % CHANNELS;
        assert_int_equal(y[i], (int32_t)x[i] + ZERO_POINTS[channel]);
    }
    munmap(x, COUNT * sizeof *x);
    munmap(y, COUNT);
}

static void one_run_crosses_the_boundary(void **state) {
    (void)state;
    check_quantize(EXACTQ_ISA_BEST, 0, 0);
    check_quantize(EXACTQ_ISA_BEST, 1, 0);
}

static void ranges_near_the_boundary_on_every_isa(void **state) {
    (void)state;
    for (exactq_isa isa = EXACTQ_ISA_SCALAR; exactq_isa_name(isa); isa++)
        for (int axis = 0; axis < 2 && exactq_isa_available(isa); axis++)
            check_quantize(isa, axis, BOUNDARY - MARGIN);
}

static void min_max_sees_past_the_boundary(void **state) {
    (void)state;
    float *x = huge_input(), min = 0, max = 0;
    x[BOUNDARY + 1] = -3;
    x[COUNT - 1] = 500;
    const exactq_desc desc = {
        .size = sizeof desc, .in = EXACTQ_F32, .rank = 1, .shape = &COUNT, .param_count = 1};
    assert_int_equal(exactq_min_max(&desc, x, &min, &max), EXACTQ_OK);
    assert_true(min == -3 && max == 500);
    munmap(x, COUNT * sizeof *x);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_run_crosses_the_boundary),
        cmocka_unit_test(ranges_near_the_boundary_on_every_isa),
        cmocka_unit_test(min_max_sees_past_the_boundary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

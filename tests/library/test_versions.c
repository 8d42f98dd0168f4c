/* Programs that were built with an older or a newer header. */
#include "api_fixture.h"

/* The descriptor of version 0.1.0. Never change it. */
typedef struct first_desc {
    size_t size;
    int op, dialect, in, out;
    size_t rank;
    const size_t *shape;
    int layout, axis;
    size_t block, param_count;
    const float *scale;
    const double *scale_f64;
    const int32_t *multiplier, *shift;
    const float *nudged_min, *nudged_max;
    size_t zero_point_count;
    const int32_t *zero_point;
    float out_scale;
    int32_t out_zero_point, out_min, out_max;
    bool clamp, no_saturate;
    int isa;
} first_desc;

/* Verifies: REFUSE-15 */
static void no_field_or_enumerator_has_moved(void **state) {
    (void)state;
#define PLACES(field) {offsetof(first_desc, field), offsetof(exactq_desc, field)}
    const size_t pairs[][2] = {
        PLACES(size),
        PLACES(op),
        PLACES(dialect),
        PLACES(in),
        PLACES(out),
        PLACES(rank),
        PLACES(shape),
        PLACES(layout),
        PLACES(axis),
        PLACES(block),
        PLACES(param_count),
        PLACES(scale),
        PLACES(scale_f64),
        PLACES(multiplier),
        PLACES(shift),
        PLACES(nudged_min),
        PLACES(nudged_max),
        PLACES(zero_point_count),
        PLACES(zero_point),
        PLACES(out_scale),
        PLACES(out_zero_point),
        PLACES(out_min),
        PLACES(out_max),
        PLACES(clamp),
        PLACES(no_saturate),
        PLACES(isa),
        /* The last of each enumeration in that version. */
        {26, EXACTQ_ERROR_OVERLAP},
        {4, EXACTQ_REQUANTIZE},
        {16, EXACTQ_XNNPACK_CVT},
        {18, EXACTQ_F4E2M1},
        {4, EXACTQ_OI},
        {8, EXACTQ_ISA_Z15},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        assert_int_equal(pairs[i][0], pairs[i][1]);
}

typedef union any_desc {
    exactq_desc now;
    uint8_t bytes[2048];
} any_desc;

/* A first descriptor that claims `size`, and is followed by bytes of `filler`. */
static any_desc desc_of(size_t size, uint8_t filler) {
    static const size_t shape[] = {2};
    static const float scale[] = {2};
    const first_desc first = {.size = size,
                              .op = EXACTQ_QUANTIZE,
                              .dialect = EXACTQ_ONNX,
                              .in = EXACTQ_F32,
                              .out = EXACTQ_U8,
                              .rank = 1,
                              .shape = shape,
                              .param_count = 1,
                              .scale = scale};
    any_desc desc;
    memset(&desc, filler, sizeof desc);
    memcpy(&desc, &first, sizeof first);
    return desc;
}

static void assert_every_call_gives(const any_desc *desc, exactq_status status) {
    const float x[] = {10, 255};
    uint8_t y[3][2] = {{0}};
    float range[2] = {0};
    char memory[1024];
    size_t bytes;
    const exactq_plan *plan = NULL;
    assert_int_equal(exactq_apply(&desc->now, x, y[0]), status);
    assert_int_equal(exactq_plan_size(&desc->now, &bytes), status);
    assert_int_equal(exactq_plan_init(&desc->now, memory, sizeof memory, &plan), status);
    assert_int_equal(exactq_run(plan, x, y[1]), status == EXACTQ_OK ? status : EXACTQ_ERROR_NULL);
    assert_int_equal(exactq_dynamic_quantize(&desc->now, x, y[2], &(exactq_params){0}), status);
    assert_int_equal(exactq_choose(&desc->now, 0, 1, &(exactq_params){0}), status);
    assert_int_equal(exactq_min_max(&desc->now, x, range, range + 1), status);

    static const uint8_t outputs[2][3][2] = {{{0}}, {{5, 128}, {5, 128}, {10, 255}}};
    assert_memory_equal(y, outputs[status == EXACTQ_OK], sizeof y);
    assert_true(range[1] == (status == EXACTQ_OK ? 255 : 0));
}

/* Verifies: REFUSE-15 */
static void what_follows_an_older_descriptor_is_not_read(void **state) {
    (void)state;
    const any_desc desc = desc_of(sizeof(first_desc), 0xff);
    assert_every_call_gives(&desc, EXACTQ_OK);
}

/* Verifies: REFUSE-15 */
static void a_newer_descriptor_works_until_it_uses_a_new_field(void **state) {
    (void)state;
    const size_t size = sizeof(exactq_desc) + 16;
    any_desc desc = desc_of(size, 0);
    desc.bytes[size] = 1;
    assert_every_call_gives(&desc, EXACTQ_OK);
    for (size_t i = sizeof(exactq_desc); i < size; i++) {
        desc = desc_of(size, 0);
        desc.bytes[i] = 1;
        assert_every_call_gives(&desc, EXACTQ_ERROR_DESC_SIZE);
    }
}

/* Verifies: REFUSE-15 */
static void sizes_that_no_version_has_are_refused(void **state) {
    (void)state;
    const size_t sizes[] = {0, sizeof(first_desc) - 8, sizeof(first_desc) + 1, 2048, SIZE_MAX};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        const any_desc desc = desc_of(sizes[i], 0);
        assert_every_call_gives(&desc, EXACTQ_ERROR_DESC_SIZE);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_field_or_enumerator_has_moved),
        cmocka_unit_test(what_follows_an_older_descriptor_is_not_read),
        cmocka_unit_test(a_newer_descriptor_works_until_it_uses_a_new_field),
        cmocka_unit_test(sizes_that_no_version_has_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

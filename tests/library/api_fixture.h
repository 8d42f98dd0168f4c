/* Descriptors for the tests of the public API to start from. */
#ifndef TESTS_LIBRARY_API_FIXTURE_H
#define TESTS_LIBRARY_API_FIXTURE_H

#include <exactq/exactq.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* A valid job on a 2 x 3 tensor: f32 and i8, or i32 to i8. */
static inline exactq_desc job_of(exactq_op op, exactq_dialect dialect) {
    static const size_t shape[] = {2, 3};
    static const float scale[] = {0.1F, 0.2F, 0.3F};
    static const int32_t multiplier[] = {1500000000, 1, 0};
    static const int32_t shift[] = {-8, 0, 0};
    return (exactq_desc){
        .size = sizeof(exactq_desc),
        .op = op,
        .dialect = dialect,
        .in = op == EXACTQ_QUANTIZE     ? EXACTQ_F32
              : op == EXACTQ_DEQUANTIZE ? EXACTQ_I8
                                        : EXACTQ_I32,
        .out = op == EXACTQ_DEQUANTIZE ? EXACTQ_F32 : EXACTQ_I8,
        .rank = 2,
        .shape = shape,
        .param_count = 1,
        .scale = scale,
        .multiplier = multiplier,
        .shift = shift,
        .out_scale = 3,
    };
}

/* A valid job with some fields changed, by way of a local descriptor `d`. */
#define WITH(op, dialect, ...) (d = job_of(EXACTQ_##op, EXACTQ_##dialect), __VA_ARGS__, d)

/* Deliberately at an odd address. The caller frees `*memory`. */
static inline const exactq_plan *plan_of(const exactq_desc *desc, char **memory) {
    size_t bytes = 0;
    const exactq_plan *plan = NULL;
    assert_int_equal(exactq_plan_size(desc, &bytes), EXACTQ_OK);
    *memory = malloc(bytes + 1);
    assert_int_equal(exactq_plan_init(desc, *memory + 1, bytes, &plan), EXACTQ_OK);
    return plan;
}

static inline void assert_kernel(const exactq_desc *desc, const char *wanted) {
    char *memory;
    char name[EXACTQ_KERNEL_NAME_SIZE];
    const exactq_plan *plan = plan_of(desc, &memory);
    assert_string_equal(strchr(exactq_plan_kernel(plan, name, sizeof name), '/') + 1, wanted);
    free(memory);
}

/* On every ISA, with a plan and without. */
static inline void assert_gives(exactq_desc desc, const void *x, const void *wanted, size_t bytes) {
    char *y = malloc(bytes);
    for (desc.isa = EXACTQ_ISA_SCALAR; exactq_isa_name(desc.isa); desc.isa++) {
        if (!exactq_isa_available(desc.isa))
            continue;
        char *memory;
        assert_int_equal(exactq_apply(&desc, x, memset(y, 0x5a, bytes)), EXACTQ_OK);
        assert_memory_equal(y, wanted, bytes);
        assert_int_equal(exactq_run(plan_of(&desc, &memory), x, memset(y, 0x5a, bytes)), EXACTQ_OK);
        assert_memory_equal(y, wanted, bytes);
        free(memory);
    }
    free(y);
}

#endif

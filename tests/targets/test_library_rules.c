/* The rules that only libexactq is held to. The linker puts a faulty shim around its calls. */
#include "probe.h"

#include <exactq/exactq.h>

static enum { SOUND, SPILL, SPILL_BACK, WRITE_PLAN, KEEP_DESC, OVER_READ } fault;
static const int32_t *kept_shift;
static size_t ranges[4][2], range_count;

__typeof__(exactq_plan_init) __real_exactq_plan_init, __wrap_exactq_plan_init;
__typeof__(exactq_run_range) __real_exactq_run_range, __wrap_exactq_run_range;

exactq_status __wrap_exactq_plan_init(const exactq_desc *desc, void *memory, size_t bytes,
                                      const exactq_plan **plan) {
    kept_shift = desc->shift;
    range_count = 0;
    return __real_exactq_plan_init(desc, memory, bytes, plan);
}

exactq_status __wrap_exactq_run_range(const exactq_plan *plan, const void *x, void *y, size_t begin,
                                      size_t end) {
    ranges[range_count][0] = begin;
    ranges[range_count++][1] = end;
    bool is_last = end == PROBE_COUNT;
    if (fault == KEEP_DESC && *kept_shift != 1)
        return EXACTQ_ERROR_MULTIPLIER;
    if (fault == OVER_READ)
        (void)((const volatile int32_t *)x)[end];
    exactq_status status = __real_exactq_run_range(
        plan, x, y, begin - (fault == SPILL_BACK && begin), end + (fault == SPILL && !is_last));
    if (fault == WRITE_PLAN && is_last)
        *(uint8_t *)plan ^= 1;
    return status;
}

static void expect(modifiers how, outcome ending, const char *text) {
    message error;
    target *native = must_open(target_open("native", &error), &error);
    probe attempt = probe_rescale(PROBE_COUNT);
    ref_put(&attempt.call.out_zero_point, 0, 1);
    probe_expect(&attempt, native, &how, ending, text);
    fault = SOUND;
    assert_agrees(native, &attempt.call, &how);
    probe_free(&attempt);
    target_close(native);
}

static const modifiers halves = {.splits = {0x8000}};

static void ranges_are_cut_and_ordered_as_asked(void **state) {
    (void)state;
    expect((modifiers){.splits = {0xc000, 0, 0x4000}, .reverse_ranges = true}, OUTCOME_ANSWERED,
           NULL);
    const size_t expected[][2] = {{18, 24}, {6, 18}, {0, 6}};
    assert_int_equal(range_count, 3);
    assert_memory_equal(ranges, expected, sizeof expected);
}

static void even_right_values_may_not_leave_their_range(void **state) {
    (void)state;
    fault = SPILL;
    expect(halves, OUTCOME_FAILED, "outside its range, elements [0, 12)");
    fault = SPILL_BACK;
    expect((modifiers){.splits = {0x8000}, .in_place = true}, OUTCOME_FAILED, "[12, 24)");
}

static void a_plan_stands_alone_and_is_read_only(void **state) {
    (void)state;
    fault = KEEP_DESC;
    expect(halves, OUTCOME_REFUSED, "multiplier");
    fault = WRITE_PLAN;
    expect(halves, OUTCOME_FAILED, "changed its input, the plan");
}

static void a_crash_in_this_process_is_a_finding(void **state) {
    (void)state;
    fault = OVER_READ;
    expect(halves, OUTCOME_FAILED, "outside x: at byte 96");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_are_cut_and_ordered_as_asked),
        cmocka_unit_test(even_right_values_may_not_leave_their_range),
        cmocka_unit_test(a_plan_stands_alone_and_is_read_only),
        cmocka_unit_test(a_crash_in_this_process_is_a_finding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

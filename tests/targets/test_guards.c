/* test_guards TARGET FILE: the stage's rules and modifiers take effect on each architecture.
 * FILE holds misbehaving.c: a shared object for `native`, and otherwise a worker. */
#include "misbehaving.h"
#include "probe.h"

#include <stdlib.h>
#include <string.h>

static const char *target_name, *kernel_file;
static target *kernel;
static probe attempt;

static int open_kernel(void **state) {
    (void)state;
    message error;
    kernel = must_open(strcmp(target_name, "native") == 0
                           ? target_open_kernel(kernel_file, &error)
                           : target_open_worker(target_name, kernel_file, &error),
                       &error);
    attempt = probe_rescale(PROBE_COUNT);
    ref_put(&attempt.call.shift, 0, 0);
    return 0;
}

static int close_kernel(void **state) {
    (void)state;
    probe_free(&attempt);
    target_close(kernel);
    return 0;
}

static void expect(fault deed, modifiers how, outcome ending, const char *text) {
    ref_put(&attempt.call.out_zero_point, 0, deed);
    probe_expect(&attempt, kernel, &how, ending, text);
}

static int observed(modifiers how, size_t observation) {
    expect(OBSERVE, how, OUTCOME_ANSWERED, NULL);
    return ((const int32_t *)attempt.result.y.data)[observation];
}

static const modifiers after = {0}, before = {.guard_before = true};

static void guard_pages_catch_one_byte(void **state) {
    (void)state;
    expect(READ_PAST_X, after, OUTCOME_FAILED, "outside x: at byte 96 of a buffer of 96");
    expect(READ_BEFORE_X, before, OUTCOME_FAILED, "outside x: at byte -");
    expect(READ_PAST_SHIFT, after, OUTCOME_FAILED, "outside shift: at byte 4 of");
    expect(WRITE_PAST_Y, after, OUTCOME_FAILED, "crashed reading or writing outside y");
    assert_works(kernel);
}

static void canaries_catch_writes_in_the_slack(void **state) {
    (void)state;
    expect(WRITE_PAST_Y, before, OUTCOME_FAILED, "wrote outside y: at byte 96");
    expect(WRITE_PAST_Y, (modifiers){.y_offset = 4}, OUTCOME_FAILED, "wrote outside y: at byte 96");
    expect(WRITE_BEFORE_Y, after, OUTCOME_FAILED, "wrote outside y: at byte -1");
}

static void inputs_must_not_change(void **state) {
    (void)state;
    expect(CHANGE_X, after, OUTCOME_FAILED, "changed its input, x");
    expect(CHANGE_MULTIPLIER, after, OUTCOME_FAILED, "changed its input, multiplier");
}

static void float_state_must_be_kept(void **state) {
    (void)state;
    expect(CHANGE_ROUNDING, after, OUTCOME_FAILED, "changed the caller's floating-point mode");
    expect(CLEAR_FLAGS, (modifiers){.sticky_flags = true}, OUTCOME_FAILED, "cleared a sticky");
    expect(DIVIDE_BY_ZERO, after, OUTCOME_ANSWERED, NULL);
}

static bool runs_on(const char *name) {
    return kernel->emulated ? strcmp(target_name, name) == 0 : !listing_named(name).emulated;
}

static void unmasked_traps_fire(void **state) {
    (void)state;
    /* Arm makes traps optional, and qemu has none. RISC-V has none at all. */
    if (runs_on("neon") || runs_on("armv7") || runs_on("cortex-m4") || runs_on("helium") ||
        runs_on("rvv"))
        skip();
    expect(DIVIDE_BY_ZERO, (modifiers){.traps = true}, OUTCOME_FAILED, "Floating point exception");
}

static void modifiers_reach_the_kernel(void **state) {
    (void)state;
    for (uint8_t rounding = 0; rounding < 5; rounding++) {
        const modifiers how = {.rounding = rounding};
        assert_int_equal(observed(how, SEEN_ROUNDING), rounding % 4);
        assert_int_equal(observed(how, SEEN_FEGETROUND), rounding % 4);
    }
    const bool can_flush = !runs_on("z15") && !runs_on("rvv");
    assert_int_equal(observed((modifiers){.flush_to_zero = true}, SEEN_FLUSH), can_flush);
    assert_true(observed((modifiers){.sticky_flags = true}, SEEN_FLAGS));
    assert_true(observed((modifiers){.in_place = true}, SEEN_IN_PLACE));
    assert_false(observed(after, SEEN_FLUSH) || observed(after, SEEN_FLAGS) ||
                 observed(after, SEEN_IN_PLACE));
    assert_int_equal(observed((modifiers){.guard_before = true, .x_offset = 7}, SEEN_X_ADDRESS), 8);
    assert_int_equal(observed((modifiers){.y_offset = 9}, SEEN_Y_ADDRESS), 4096 - 96 - 12);
}

static void an_end_without_an_answer_is_a_finding(void **state) {
    (void)state;
    expect(ABORT, after, OUTCOME_FAILED, "crashed: Aborted");
    expect(EXIT, after, OUTCOME_FAILED, "exited with status 0");
    assert_works(kernel);
    setenv("EXACTQ_TIMEOUT", "0.1", 1);
    expect(HANG, after, OUTCOME_FAILED, "no answer within 0.1 s");
    unsetenv("EXACTQ_TIMEOUT");
    assert_works(kernel);
}

static void a_kernel_may_print_and_skip(void **state) {
    (void)state;
    expect(PRINT, after, OUTCOME_ANSWERED, NULL);
    expect(SKIP, after, OUTCOME_SKIPPED, "returned false");
}

static void a_call_may_be_larger_than_a_pipe(void **state) {
    (void)state;
    probe large = probe_rescale(300000);
    probe_expect(&large, kernel, NULL, OUTCOME_ANSWERED, NULL);
    assert_memory_equal(large.result.y.data, large.call.x.data, 300000 * sizeof(int32_t));
    probe_free(&large);
}

int main(int count, char **arguments) {
    if (count != 3)
        return EXIT_FAILURE;
    target_name = arguments[1];
    kernel_file = arguments[2];
    need_target(target_name);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(guard_pages_catch_one_byte),
        cmocka_unit_test(canaries_catch_writes_in_the_slack),
        cmocka_unit_test(inputs_must_not_change),
        cmocka_unit_test(float_state_must_be_kept),
        cmocka_unit_test(unmasked_traps_fire),
        cmocka_unit_test(modifiers_reach_the_kernel),
        cmocka_unit_test(an_end_without_an_answer_is_a_finding),
        cmocka_unit_test(a_kernel_may_print_and_skip),
        cmocka_unit_test(a_call_may_be_larger_than_a_pipe),
    };
    return cmocka_run_group_tests(tests, open_kernel, close_kernel);
}

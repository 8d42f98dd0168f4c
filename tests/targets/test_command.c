/* Programs behind --command, well behaved and not. */
#include "probe.h"

#include <stdlib.h>

/* The result of probe_rescale(1), and shell that gives it once. */
#define RESULT "{\"y\":[16909060]}"
#define ANSWER "read -r _; echo '" RESULT "'; "

static target *open_command(const char *command) {
    message error;
    return must_open(target_open_command(command, &error), &error);
}

/* The command gives `good` right answers, then the outcome. */
static void expect(const char *command, int good, outcome ending, const char *text) {
    target *program = open_command(command);
    probe attempt = probe_rescale(1);
    for (int i = 0; i < good; i++)
        assert_agrees(program, &attempt.call, NULL);
    probe_expect(&attempt, program, NULL, ending, text);
    probe_free(&attempt);
    target_close(program);
}

static void skips_and_errors_are_passed_on(void **state) {
    (void)state;
    expect(ANSWER "read -r _; echo '{\"skip\":\"no i32\"}'", 1, OUTCOME_SKIPPED, "no i32");
    expect("read -r _; echo '{\"error\":\"bad shift\"}'", 0, OUTCOME_REFUSED, "bad shift");
}

static void untidy_lines_read_like_clean_ones(void **state) {
    (void)state;
    expect("read -r _; printf '\\357\\273\\277" RESULT
           "\\r\\n\\r\\n'; read -r _; echo; echo ' " RESULT "'; " ANSWER,
           2, OUTCOME_ANSWERED, NULL);
}

static void garbage_is_shown(void **state) {
    (void)state;
    expect("read -r _; echo Loading model", 0, OUTCOME_BROKEN, "It begins: Loading model");
    expect("read -r _; printf '\\033\\377\\n'", 0, OUTCOME_BROKEN, "It begins: ??");
    expect("read -r _; echo '[1]'", 0, OUTCOME_BROKEN, "not a JSON object");
    expect("read -r _; echo '{\"y\":[1,2]}'", 0, OUTCOME_BROKEN, "not this case's result");
    expect("cat", 0, OUTCOME_BROKEN, "not this case's result");
    expect("read -r _; printf '{\"y\":'", 0, OUTCOME_BROKEN, "without a newline");
    expect("yes '" RESULT "'", 0, OUTCOME_BROKEN, "a second line");
    expect("cat /dev/zero", 0, OUTCOME_BROKEN, "far longer");
}

static void an_early_exit_is_explained(void **state) {
    (void)state;
    expect("true", 0, OUTCOME_BROKEN, "exited with status 0");
    expect("/no/such/program 2>/dev/null", 0, OUTCOME_BROKEN, "exited with status 127");
    expect(ANSWER "exit 3", 1, OUTCOME_BROKEN, "exited with status 3");
    expect(ANSWER "read -r _; kill -HUP $$", 1, OUTCOME_BROKEN, "Hangup");
    expect("read -r _; kill -SEGV $$", 0, OUTCOME_FAILED, "Segmentation fault");
    expect("kill -SEGV $$", 0, OUTCOME_BROKEN, "Segmentation fault");
}

static void a_crash_on_a_case_is_a_finding(void **state) {
    (void)state;
    target *program = open_command(ANSWER "read -r _; kill -SEGV $$");
    probe attempt = probe_rescale(1);
    assert_agrees(program, &attempt.call, NULL);
    probe_expect(&attempt, program, NULL, OUTCOME_FAILED, "crashed: Segmentation fault");
    assert_agrees(program, &attempt.call, NULL);
    probe_free(&attempt);
    target_close(program);
}

static void silence_times_out(void **state) {
    (void)state;
    setenv("EXACTQ_TIMEOUT", "0.1", 1);
    expect("sleep 60", 0, OUTCOME_BROKEN, "no answer within 0.1 s");
    expect("yes ''", 0, OUTCOME_BROKEN, "flush");
    setenv("EXACTQ_TIMEOUT", "soon", 1);
    message error;
    assert_null(target_open_command("true", &error));
    assert_contains(error.text, "EXACTQ_TIMEOUT");
    unsetenv("EXACTQ_TIMEOUT");
}

static void long_lines_do_not_deadlock(void **state) {
    (void)state;
    /* This one starts to answer, with more than a pipe holds, before it reads. */
    target *program = open_command("printf '{\"y\":[%200000s' ''; "
                                   "head -n 1 | sed 's/.*\"x\":\\[//; s/].*/]}/'");
    probe large = probe_rescale(30000);
    assert_agrees(program, &large.call, NULL);
    probe_free(&large);
    target_close(program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(skips_and_errors_are_passed_on),
        cmocka_unit_test(untidy_lines_read_like_clean_ones),
        cmocka_unit_test(garbage_is_shown),
        cmocka_unit_test(an_early_exit_is_explained),
        cmocka_unit_test(a_crash_on_a_case_is_a_finding),
        cmocka_unit_test(silence_times_out),
        cmocka_unit_test(long_lines_do_not_deadlock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

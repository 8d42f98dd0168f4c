/* How targets are found and started, and what a bad link to a worker gives. A launcher for `scalar`
 * runs this machine's own worker, so no emulator is needed. */
#include "probe.h"

#include <stdlib.h>
#include <string.h>

static int clear_settings(void **state) {
    (void)state;
    static const char *const names[] = {"EXACTQ_LAUNCHER_SCALAR", "EXACTQ_EMULATOR_SCALAR",
                                        "EXACTQ_TIMEOUT",         "EXACTQ_WORKERS",
                                        "REQUIRE_TARGETS",        "CI"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        unsetenv(names[i]);
    return 0;
}

static target *launch(const char *command, message *error) {
    setenv("EXACTQ_LAUNCHER_SCALAR", command, 1);
    return target_open("scalar", error);
}

static void results_say_native_or_emulated(void **state) {
    (void)state;
    message error;
    target *board = must_open(launch("cat | \"$1\" | cat", &error), &error);
    assert_works(board);
    assert_false(board->emulated || board->third_party || listing_named("scalar").emulated);
    assert_contains(board->kernel, "scalar/");
    target_close(board);

    setenv("EXACTQ_EMULATOR_SCALAR", "\"$1\"", 1);
    target *emulated = must_open(target_open("scalar", &error), &error);
    assert_works(emulated);
    assert_true(emulated->emulated && listing_named("scalar").emulated);
    target_close(emulated);
}

static void a_launcher_that_starts_no_worker_is_an_error(void **state) {
    (void)state;
    message error;
    assert_null(launch("exit 255", &error));
    assert_contains(error.text, "did not start: it exited with status 255");
    assert_null(launch("echo Welcome to the board; exec \"$1\"", &error));
    assert_contains(error.text, "not this exactq's worker protocol");
    setenv("EXACTQ_TIMEOUT", "0.1", 1);
    assert_null(launch("sleep 60", &error));
    assert_contains(error.text, "no answer within 0.1 s");
}

/* The launcher passes on a real greeting, waits for a job, and then does `instead` of answering. */
static void expect_ending(const char *instead, outcome ending, const char *text) {
    message command;
    message error;
    message_set(&command, "\"$1\" </dev/null; head -c 1 >/dev/null; %s", instead);
    unsetenv("EXACTQ_TIMEOUT");
    target *board = must_open(launch(command.text, &error), &error);
    if (strstr(instead, "sleep"))
        setenv("EXACTQ_TIMEOUT", "0.1", 1);
    probe attempt = probe_rescale(PROBE_COUNT);
    probe_expect(&attempt, board, NULL, ending, text);
    probe_free(&attempt);
    target_close(board);
}

static void only_a_crash_is_the_kernels_fault(void **state) {
    (void)state;
    expect_ending("kill -ABRT $$", OUTCOME_FAILED, "crashed: Aborted");
    expect_ending("exit 255", OUTCOME_BROKEN, "the link to the worker broke");
    expect_ending("kill -KILL $$", OUTCOME_BROKEN, "crashed: Killed");
    expect_ending("sleep 60", OUTCOME_BROKEN, "timed out");
    expect_ending("printf '\\350xq\\4\\100\\0\\0\\0half'", OUTCOME_BROKEN, "answered short");
    expect_ending("printf '\\350xq\\4\\14\\0\\0\\0\\0\\0\\0\\0'", OUTCOME_BROKEN,
                  "does not fit the case");
    expect_ending("printf '\\350xq\\4\\377\\377\\377\\377'", OUTCOME_BROKEN,
                  "not this exactq's worker protocol");
}

static void a_missing_tool_is_named_and_fails_in_ci(void **state) {
    (void)state;
    char *path = strdup(getenv("PATH")); // NOLINT(clang-analyzer-core.NonNullParamChecker)
    setenv("PATH", "/no/such/folder", 1);
    target_listing listing = listing_named(foreign_target());
    message error;
    target *opened = target_open(listing.name, &error);
    setenv("PATH", path, 1);
    free(path);
    assert_null(opened);
    assert_contains(error.text, "install qemu-user");
    assert_false(listing.available || listing.cpu_lacks_it || target_is_required(&listing));
    setenv("CI", "true", 1);
    assert_true(target_is_required(&listing));
}

static void an_isa_that_the_cpu_lacks_is_required_only_by_name(void **state) {
    (void)state;
    target_listing listing = {.name = "avx512", .cpu_lacks_it = true};
    setenv("CI", "true", 1);
    setenv("REQUIRE_TARGETS", "avx2,avx5120", 1);
    assert_false(target_is_required(&listing));
    setenv("REQUIRE_TARGETS", "avx2, avx512", 1);
    assert_true(target_is_required(&listing));
}

static void an_unknown_name_lists_the_targets(void **state) {
    (void)state;
    message error;
    assert_null(target_open("avx", &error));
    assert_contains(error.text, "reference, native, scalar, sse41, avx2, avx512, neon, armv7, z14");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(results_say_native_or_emulated, clear_settings),
        cmocka_unit_test_setup(a_launcher_that_starts_no_worker_is_an_error, clear_settings),
        cmocka_unit_test_setup(only_a_crash_is_the_kernels_fault, clear_settings),
        cmocka_unit_test_setup(a_missing_tool_is_named_and_fails_in_ci, clear_settings),
        cmocka_unit_test_setup(an_isa_that_the_cpu_lacks_is_required_only_by_name, clear_settings),
        cmocka_unit_test_setup(an_unknown_name_lists_the_targets, clear_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

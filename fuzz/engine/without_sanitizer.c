/* libFuzzer warns of each of these that it cannot find. A user's kernel runs in a worker, so its
 * harness needs no sanitizer. If one is linked all the same, its definitions win. */
#include <stdatomic.h>

#define STAND_IN(name) __asm__("__sanitizer_" #name) __attribute__((weak))

int acquire_crash_state(void) STAND_IN(acquire_crash_state);
void print_stack_trace(void) STAND_IN(print_stack_trace);
void set_death_callback(void (*callback)(void)) STAND_IN(set_death_callback);

/* True for the first caller, which then reports the crash. */
int acquire_crash_state(void) {
    static atomic_flag is_taken = ATOMIC_FLAG_INIT;
    return !atomic_flag_test_and_set(&is_taken);
}

void print_stack_trace(void) {}

void set_death_callback(void (*callback)(void)) {
    (void)callback;
}

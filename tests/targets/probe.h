/* What the tests of targets share. */
#ifndef TESTS_TARGETS_PROBE_H
#define TESTS_TARGETS_PROBE_H

#include "target/target.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { PROBE_COUNT = 24, EXIT_SKIPPED = 77 };

/* A call, and what came of it. */
typedef struct probe {
    ref_call call;
    ref_result result;
    message why;
} probe;

/* A tflite rescale of `count` different i32 values, by exactly 1. */
probe probe_rescale(size_t count);
void probe_free(probe *self);

/* Runs it, and asserts the outcome and, unless it is NULL, a part of the message. */
void probe_expect(probe *self, target *on, const modifiers *how, outcome ending, const char *text);

/* Asserts that the target answers a call with the reference's result. */
void assert_agrees(target *on, const ref_call *call, const modifiers *how);
void assert_works(target *on);
void assert_contains(const char *text, const char *part);

/* Fails the test with `error` if `opened` is NULL. */
target *must_open(target *opened, const message *error);

target_listing listing_named(const char *name);

/* A target that this host can only emulate. */
const char *foreign_target(void);

/* Ends the program as skipped, or as failed if the target is required, unless it can run. */
void need_target(const char *name);

#endif

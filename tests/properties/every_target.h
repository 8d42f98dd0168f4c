/* Runs seeded calls on every ISA that is available here. */
#ifndef TESTS_PROPERTIES_EVERY_TARGET_H
#define TESTS_PROPERTIES_EVERY_TARGET_H

#include "generate/generate.h"
#include "target/target.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Ends with NULL. */
extern target *targets[];

/* A group's set-up and tear-down. The first names each target that cannot run. */
int open_targets(void **state);
int close_targets(void **state);

/* These fail the test, and print the case, unless the target answers, or answers as expected. */
ref_result answer_of(target *judged, const ref_call *call, const modifiers *how);
void expect_answer(target *judged, const ref_call *call, const modifiers *how,
                   const ref_result *expected);

void expect_reference_everywhere(const ref_call *call, const modifiers *how);

/* Calls `property` on `count` generated calls of each dialect of each op in `within`. */
void for_generated_calls(support within, int count, void (*property)(rng *random, ref_call *call));

/* Every call of the given ops, as a set of bits, with at most this many elements. */
support calls_of(ref_set ops, size_t max_elements);

#endif

/* The run-time side of clang's -fsanitize-coverage=inline-8bit-counters,trace-cmp. Only the code
 * under test is built with that flag; without any, the feedback is empty. */
#ifndef ORACLE_WORKER_COVERAGE_H
#define ORACLE_WORKER_COVERAGE_H

#include "worker/feedback.h"

#include <stdbool.h>

/* What ran since the last call. The arrays are valid until more instrumented code runs. */
feedback coverage_collect(void);

/* Adds to the feedback, once a call for each `site`. */
void coverage_note_undefined(const void *site, const char *kind, const char *file, uint32_t line,
                             bool is_harmless);

#endif

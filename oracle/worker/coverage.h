/* The run-time side of clang's -fsanitize-coverage=inline-8bit-counters,trace-cmp. Only the code
 * under test is built with that flag; without any, the feedback is empty. */
#ifndef ORACLE_WORKER_COVERAGE_H
#define ORACLE_WORKER_COVERAGE_H

#include "worker/feedback.h"

/* What ran since the last call. The arrays are valid until more instrumented code runs. */
feedback coverage_collect(void);

#endif

/* The sources of a worker, and the public headers, which the program carries. */
#ifndef ORACLE_SOURCE_WORKER_FILES_H
#define ORACLE_SOURCE_WORKER_FILES_H

#include <stdbool.h>

typedef struct worker_file {
    const char *name; /* such as "worker/job.h" or "include/exactq/exactq.h"; NULL ends the list */
    bool is_common;   /* a source of every worker that serves an adapter */
    const char *text;
} worker_file;

extern const worker_file worker_files[];
extern const char worker_files_digest[];   /* of them all */
extern const char fuzzer_feedback_flags[]; /* those that worker/coverage.c is the run time of */

#endif

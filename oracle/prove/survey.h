/* Takes every input of some parameter sets through a job, in chunks, on several cores. */
#ifndef ORACLE_PROVE_SURVEY_H
#define ORACLE_PROVE_SURVEY_H

#include "prove/findings.h"

/* A chunk takes a worker under qemu about a second at most. A sample skips most of one. */
enum { SWEEP_CHUNK = 1 << 22, SAMPLE_CHUNK = 1 << 26 };

typedef struct survey {
    const ref_call *sets; /* each with one set of parameters */
    size_t set_count;
    uint32_t shard, shard_count; /* shard runs from 1, and takes that slice of each set's inputs */
    uint32_t chunk_size;
    uint32_t max_ranges;
    size_t jobs; /* with more than 1, each is a forked process that calls `open` and `close` */
    bool (*open)(void *context, message *error);
    void (*close)(void *context);
    void (*examine)(void *context, const ref_call *call, key_range keys, findings *found);
    void *context;
} survey;

typedef enum survey_end {
    SURVEY_COMPLETE,
    SURVEY_INTERRUPTED, /* by SIGINT or SIGTERM */
    SURVEY_ABANDONED    /* at the set whose `ending` says why */
} survey_end;

/* Fills an allocated array with one `findings` a set. They cover a prefix of the work, in order. */
survey_end survey_run(const survey *plan, findings *results);
void results_free(const survey *plan, findings *results);

/* The last set that the target did not get through, which is where a survey was abandoned. */
const findings *last_failure(const survey *plan, const findings *results);

#endif

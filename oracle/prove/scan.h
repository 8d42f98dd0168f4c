/* Takes every input of some parameter sets through a function, in chunks, on several cores. */
#ifndef ORACLE_PROVE_SCAN_H
#define ORACLE_PROVE_SCAN_H

#include "prove/set_result.h"
#include "prove/sets.h"

/* A chunk takes a worker under qemu about a second at most. A sample skips most of one. */
enum { SWEEP_CHUNK = 1 << 22, SAMPLE_CHUNK = 1 << 26 };

typedef struct scan {
    const parameter_set *sets;
    size_t set_count;
    uint32_t shard, shard_count; /* shard runs from 1, and takes that slice of each set's inputs */
    uint64_t chunk_size;
    uint32_t max_ranges;
    uint64_t model_inputs; /* on which the integer models were held to MPFR */
    size_t jobs; /* with more than 1, each is a forked process that calls `open` and `close` */
    bool (*open)(void *context, message *error);
    void (*close)(void *context);
    void (*examine)(void *context, const parameter_set *set, key_range keys, set_result *found);
    void *context;
} scan;

typedef enum scan_end {
    SCAN_COMPLETE,
    SCAN_INTERRUPTED, /* by SIGINT or SIGTERM */
    SCAN_ABANDONED    /* at the set whose `ending` says why */
} scan_end;

/* The shard's slice of a set's inputs. False if it is empty. */
bool scan_slice(const scan *plan, size_t set, key_range *keys);

/* Fills an allocated array with one `set_result` a set. They cover a prefix of the work, in order.
 */
scan_end scan_run(const scan *plan, set_result *results);
void results_free(const scan *plan, set_result *results);

/* The last set that the target did not get through, if there is one. */
const set_result *last_failure(const scan *plan, const set_result *results);

#endif

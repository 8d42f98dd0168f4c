/* Takes every input of some parameter sets through a function, in chunks, on several cores. */
#ifndef ORACLE_PROVE_SCAN_H
#define ORACLE_PROVE_SCAN_H

#include "case/support.h"
#include "prove/steps.h"
#include "worker/outcome.h"

#include <jansson.h>

/* A chunk takes a worker under qemu about a second at most. A sample skips most of one. */
enum { SWEEP_CHUNK = 1 << 22, SAMPLE_CHUNK = 1 << 26 };

/* A proof covers these forms of a second operand: each broadcast before BROADCAST_OTHER. */
const char *form_name(broadcast form);

/* What was learnt about some inputs of one parameter set. */
typedef struct set_result {
    tally judged;
    /* Inputs outside the dialect's domain: all, and those not answered as the reference does. */
    uint64_t outside, outside_differing;
    message outside_failure; /* the first crash, hang or broken rule there, or empty */
    uint32_t smallest;       /* the differing input of least magnitude */
    key_range smallest_piece;
    double largest; /* diff: the widest gap between two outputs, and the first input with it */
    uint32_t largest_at;
    outcome ending;
    message why;
    key_range failed_piece; /* the one that the target did not get through */
    bool by_position;       /* the sweep was clean, and the positions showed the fault */
    size_t wrong_channel;   /* of the tensor, whose input that was */
    size_t found_with;      /* the set whose positions did, which may be an earlier channel */
    ref_set forms;          /* those in which the positions put every pair */
} set_result;

/* An empty result that can list `capacity` ranges. The caller frees `judged.ranges`. */
set_result set_result_allocate(uint32_t capacity);

/* Each adds inputs that lie above all that were added before. */
void set_result_add_piece(set_result *total, const parameter_set *set, key_range piece,
                          const tally *part);
void set_result_merge(set_result *total, const parameter_set *set, const set_result *part);
void set_result_add_gap(set_result *total, double gap, uint32_t key);

/* A scan is interrupted by SIGINT or SIGTERM, and abandoned at a set whose `ending` says why. */
typedef enum scan_end { SCAN_COMPLETE, SCAN_INTERRUPTED, SCAN_ABANDONED } scan_end;

typedef struct scan {
    set_list sets;
    uint32_t shard, shard_count; /* shard runs from 1, and takes that slice of each set's inputs */
    uint64_t chunk_size;
    uint32_t max_ranges;
    uint64_t model_inputs; /* on which the integer models were held to MPFR */
    size_t jobs; /* with more than 1, each is a forked process that calls `open` and `close` */
    bool (*open)(message *error);
    void (*close)(void);
    void (*examine)(const parameter_set *set, key_range keys, set_result *found);
    set_result *results; /* one for each set; they cover a prefix of the work, in order */
    scan_end end;
} scan;

/* The shard's slice of a set's inputs. False if it is empty. */
bool scan_slice(const scan *plan, size_t set, key_range *keys);

/* Sets `results` and `end`. */
void scan_run(scan *plan);
void scan_free_results(scan *plan);

/* Why the target did not get through the last set that it left unfinished. */
const char *last_failure(const scan *plan);

/* Compares the same parameters in two dialects, on a range of inputs. */
void diff_range(const parameter_set *set, const parameter_set *other, key_range keys,
                set_result *found);

/* Results as JSON, and as text on standard output -------------------------------------------- */

typedef struct totals {
    uint64_t judged, differing, outside, outside_differing;
    size_t skipped_sets;
} totals;

totals add_up(const scan *plan);

/* The counts, which add up over shards, and each set's own under "sets". New references. */
json_t *scan_to_json(const scan *plan);

/* An integer, or a float in decimal with its bits. */
message describe_bits(ref_type type, uint32_t bits);
message describe_input(const parameter_set *set, uint32_t key); /* a pair is "(x, w)" */
message describe_count(uint64_t count);    /* with commas between the thousands */
message describe_duration(double seconds); /* such as "40 s", "12 min" or "3.5 h" */

/* "quantize onnx, f32 to i8, scale 0.1, zero_point 3", with no line ending. */
void print_set(const parameter_set *set);
void print_model_note(const scan *plan);
void print_ranges(const parameter_set *set, const tally *judged);

#endif

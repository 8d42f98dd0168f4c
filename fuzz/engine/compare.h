/* What an op harness needs: the targets to compare with the reference, and a report of a finding.
 */
#ifndef FUZZ_ENGINE_COMPARE_H
#define FUZZ_ENGINE_COMPARE_H

#include "check/history.h"

#include <jansson.h>

typedef struct target_entry {
    target_listing listing;
    target *judged;     /* NULL unless it runs */
    const char *status; /* run, not run, skipped or not selected */
    uint64_t cases;
} target_entry;

typedef struct target_list {
    const char *worker; /* EXACTQ_FUZZ_WORKER: a program that takes the place of libexactq */
    size_t count;
    target_entry *entries; /* one an ISA */
} target_list;

/* Opens the targets that EXACTQ_FUZZ_TARGET lists, or else every ISA that can run here. Fails if a
 * target that was asked for, or is required, cannot run. */
bool target_list_open(target_list *targets, message *error);
void target_list_close(target_list *targets);
json_t *target_list_to_json(const target_list *targets);

/* Shrinks it for up to EXACTQ_FUZZ_SHRINK_SECONDS, explains it on standard error, and saves it in
 * the folder EXACTQ_FUZZ_FINDINGS as STEM.txt, STEM.jsonl and STEM.input. Returns the stem. */
message report_finding(target *judged, const generator_options *options, trial *finding,
                       call_history *earlier);

/* Takes the undefined behaviour that the last call, which was `input`, showed. It reports each new
 * place that is not harmless as a finding. The second lists all, and says if any was such. */
void undefined_take(target *judged, const generator_options *options, const test_case *input);
bool undefined_summarize(void);

/* The op that this harness is for, or NULL if it takes a user's kernel. */
extern const char *const harness_op;

/* An environment variable, or NULL if it is unset or empty. */
const char *setting(const char *name);

#endif

/* The targets that a harness compares with the reference, chosen by the environment:
 * EXACTQ_FUZZ_TARGET lists them (default: every ISA that can run here), and EXACTQ_FUZZ_WORKER
 * names a worker program that takes the place of libexactq. */
#ifndef FUZZ_ENGINE_TARGET_LIST_H
#define FUZZ_ENGINE_TARGET_LIST_H

#include "target/target.h"

#include <jansson.h>

typedef struct target_entry {
    target_listing listing;
    target *judged;     /* NULL unless it runs */
    const char *status; /* run, not run, skipped or not selected */
    uint64_t cases;
} target_entry;

typedef struct target_list {
    const char *worker;
    size_t count;
    target_entry *entries; /* one an ISA */
} target_list;

/* Fails if a target that was asked for, or is required, cannot run. */
bool target_list_open(target_list *targets, message *error);
void target_list_close(target_list *targets);
json_t *target_list_to_json(const target_list *targets);

/* An environment variable, or NULL if it is unset or empty. */
const char *setting(const char *name);

#endif

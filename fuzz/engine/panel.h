/* The targets that a harness compares with the reference, chosen by the environment:
 * EXACTQ_FUZZ_TARGET lists them (default: every ISA that can run here), and EXACTQ_FUZZ_WORKER
 * names a worker program that takes the place of libexactq. */
#ifndef FUZZ_ENGINE_PANEL_H
#define FUZZ_ENGINE_PANEL_H

#include "target/target.h"

#include <jansson.h>

typedef struct seat {
    target_listing listing;
    target *judged;     /* NULL unless it runs */
    const char *status; /* run, not run, skipped or not selected */
    uint64_t cases;
} seat;

typedef struct panel {
    const char *worker;
    size_t count;
    seat *seats; /* one an ISA */
} panel;

/* Fails if a target that was asked for, or is required, cannot run. */
bool panel_open(panel *targets, message *error);
void panel_close(panel *targets);
json_t *panel_to_json(const panel *targets);

/* An environment variable, or NULL if it is unset or empty. */
const char *setting(const char *name);

#endif

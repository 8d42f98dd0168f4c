/* Keeps a finding in a case file, and says how to run it again. */
#ifndef ORACLE_CHECK_SAVE_H
#define ORACLE_CHECK_SAVE_H

#include "case/json.h"
#include "check/history.h"
#include "system/programs.h"

#include <limits.h>

typedef struct saved_case {
    char path[PATH_MAX];
    char *replay; /* the command, quoted for a shell, with no newline; the caller frees it */
} saved_case;

/* The trial as a case, with its `how` and the reference's answer: a new reference. */
json_t *trial_to_json(const trial *finding);

/* Adds the calls that history_isolate left, and then the trial, to the file `path`. If that is
 * NULL, it writes exactq-OP-HASH.jsonl in the current folder, so that no other finding is
 * overwritten. On failure `replay` is NULL. */
bool save_trial_after(const call_history *earlier, const trial *finding, const target *judged,
                      const char *path, saved_case *saved, message *error);

/* Prints `env NAME=VALUE ... ` for the variables that choose what a target runs, if any are set. */
void print_target_settings(FILE *out);

#endif

/* How `check` and `identify` show a finding. */
#ifndef ORACLE_CHECK_CLI_PRESENT_H
#define ORACLE_CHECK_CLI_PRESENT_H

#include "check/cli/scope.h"
#include "check/trial.h"

/* Shrinks and explains a finding, and returns its keys for --json: `case`, with the right
 * `expect`, and `got`. */
json_t *present_finding(FILE *out, target *judged, const scope *within, trial *finding);

#endif

/* How `check` and `identify` show a finding. */
#ifndef ORACLE_CLI_PRESENT_H
#define ORACLE_CLI_PRESENT_H

#include "check/history.h"
#include "cli/case_options.h"

/* Shrinks and explains a finding, and returns its keys for --json: `case`, with the right
 * `expect`, and `got`. */
json_t *present_finding(FILE *out, target *judged, const case_options *within, trial *finding,
                        call_history *earlier);

#endif

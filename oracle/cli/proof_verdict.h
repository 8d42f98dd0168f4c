/* Says what a proof showed, and what it did not. */
#ifndef ORACLE_CLI_PROOF_VERDICT_H
#define ORACLE_CLI_PROOF_VERDICT_H

#include "cli/scan_options.h"
#include "prove/proof.h"

typedef struct verdict {
    const invocation *given;
    const scan *plan;
    const proof *how;
    const set_result *results;
    scan_end end;
    double seconds;
    const char *save_path; /* NULL for a new file in the current folder */
} verdict;

/* Reproduces and saves a finding, writes the text or the JSON, and returns the exit status. */
int deliver_verdict(const verdict *ruling);

#endif

/* Says what a proof showed, and what it did not. */
#ifndef ORACLE_PROVE_CLI_VERDICT_H
#define ORACLE_PROVE_CLI_VERDICT_H

#include "prove/cli/options.h"
#include "prove/proof.h"

typedef struct verdict {
    const invocation *given;
    const survey *plan;
    const proof *how;
    const findings *results;
    survey_end end;
    double seconds;
    const char *save_path; /* NULL for a new file in the current folder */
} verdict;

/* Reproduces and saves a finding, writes the text or the JSON, and returns the exit status. */
int deliver_verdict(const verdict *ruling);

#endif

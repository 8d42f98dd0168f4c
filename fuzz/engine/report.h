/* What a harness does with a finding. */
#ifndef FUZZ_ENGINE_REPORT_H
#define FUZZ_ENGINE_REPORT_H

#include "check/history.h"

/* Shrinks it for up to EXACTQ_FUZZ_SHRINK_SECONDS, explains it on standard error, and saves it in
 * the folder EXACTQ_FUZZ_FINDINGS as STEM.txt, STEM.jsonl and STEM.input. Returns the stem. */
message report_finding(target *judged, const generator_options *options, trial *finding,
                       call_history *earlier);

#endif

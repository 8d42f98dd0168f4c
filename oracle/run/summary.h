/* What `exactq run` says when it is done. */
#ifndef ORACLE_RUN_SUMMARY_H
#define ORACLE_RUN_SUMMARY_H

#include "case/json.h"
#include "run/state.h"

/* Says so if the input was rounded, or was float64 and taken for f32, or a file was read as bits.
 */
void print_conversions(FILE *out, const tensor_run *state, bool type_was_given);

void print_run_summary(const tensor_run *state);
json_t *run_summary_to_json(const tensor_run *state);

#endif

/* Sets of dialects, as `identify` shows them. */
#ifndef ORACLE_CLI_DIALECT_SETS_H
#define ORACLE_CLI_DIALECT_SETS_H

#include "case/json.h"
#include "check/identify/scores.h"

json_t *dialects_to_json(dialect_set set);

/* A line: `before`, then the names, or "none". */
void print_dialects(FILE *out, const char *before, dialect_set set);

/* How often each dialect that was compared is wrong. */
void print_scores(FILE *out, const dialect_scores *tally);

#endif

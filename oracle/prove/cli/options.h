/* The options that `prove` and `diff` share. */
#ifndef ORACLE_PROVE_CLI_OPTIONS_H
#define ORACLE_PROVE_CLI_OPTIONS_H

#include "cli/cli.h"
#include "prove/sets.h"
#include "prove/survey.h"

enum { EXIT_INTERRUPTED = 130 };

/* --sets, --shard and --jobs. */
extern struct poptOption survey_options[];

/* Reads the parameter sets, and sets the plan's sets, shard and jobs. Free `sets` in any event. */
bool read_survey(const invocation *given, set_list *sets, survey *plan, message *error);

#endif

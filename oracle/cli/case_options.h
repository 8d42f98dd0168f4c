/* The options that `check` and `identify` share: which cases to make, and how many. */
#ifndef ORACLE_CLI_CASE_OPTIONS_H
#define ORACLE_CLI_CASE_OPTIONS_H

#include "cli/cli.h"

enum { DEFAULT_CASES = 3000 };

typedef struct case_options {
    generator_options options; /* inside the domain */
    size_t cases;
    uint64_t seed;
    double shrink_seconds;
} case_options;

extern struct poptOption case_option_table[];

/* Opens the target, and narrows what it supports by the flags. NULL, with the cause, if not. */
target *open_with_case_options(const invocation *given, ref_op op, case_options *out,
                               message *error);

#endif

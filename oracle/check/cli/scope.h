/* The options that `check` and `identify` share: which cases to make, and how many. */
#ifndef ORACLE_CHECK_CLI_SCOPE_H
#define ORACLE_CHECK_CLI_SCOPE_H

#include "cli/cli.h"

enum { DEFAULT_CASES = 3000 };

typedef struct scope {
    generator_options options; /* inside the domain */
    size_t cases;
    uint64_t seed;
    double shrink_seconds;
} scope;

extern struct poptOption scope_options[];

/* Opens the target, and narrows what it supports by the flags. NULL, with the cause, if not. */
target *open_in_scope(const invocation *given, ref_op op, scope *out, message *error);

#endif

/* The options that `prove` and `diff` share. */
#ifndef ORACLE_CLI_SCAN_OPTIONS_H
#define ORACLE_CLI_SCAN_OPTIONS_H

#include "cli/cli.h"
#include "prove/scan.h"
#include "prove/sets.h"

enum { EXIT_INTERRUPTED = 130 };

/* --sets, --shard, --everywhere and --jobs. */
extern struct poptOption scan_options[];
extern int scan_everywhere;

/* Reads the parameter sets, and sets the plan's sets, shard and jobs. Free `sets` in any event. */
bool read_scan(const invocation *given, set_list *sets, scan *plan, message *error);

/* Checks the sets in a dialect, or with REF_DIALECT_COUNT in their own. Their parameters must
 * be in its domain, and each integer model must match MPFR. */
bool check_sets(scan *plan, ref_dialect dialect, message *error);

#endif

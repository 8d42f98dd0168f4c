/* What the commands `prove` and `diff` are made of. */
#ifndef ORACLE_CLI_SCAN_OPTIONS_H
#define ORACLE_CLI_SCAN_OPTIONS_H

#include "cli/cli.h"
#include "prove/proof.h"

enum { EXIT_INTERRUPTED = 130 };

/* --sets, --shard, --everywhere and --jobs. */
extern struct poptOption scan_options[];
extern int scan_everywhere;

/* Sets the plan's sets, shard and jobs. Free the sets in any event. `declared` is what the
 * kernel takes, or NULL. */
bool read_scan(const invocation *given, const support *declared, scan *plan, message *error);

/* Checks the plan's sets, or the same sets in another dialect. Their parameters must be in its
 * domain, and each integer model must match MPFR. */
bool check_sets(scan *plan, const parameter_set *sets, message *error);

/* Says what a proof showed and what it did not, reproduces and saves a finding, and returns the
 * exit status. With no `save_path`, the finding goes to a new file in the current folder. */
int deliver_verdict(const scan *plan, const proof *how, bool json, double seconds,
                    const char *save_path);

#endif

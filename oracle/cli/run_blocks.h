/* `exactq run` for the block ops. */
#ifndef ORACLE_CLI_RUN_BLOCKS_H
#define ORACLE_CLI_RUN_BLOCKS_H

#include "cli/cli.h"
#include "run/run.h"

/* `run` has its flags, its open input files and its target. False, with the run's error set, if the
 * input is bad; nothing is written then. */
bool run_blocks(tensor_run *run, const invocation *given, ref_op op, const ref_variant *variant);

#endif

/* `identify` for a device that is reached by hand: write a probe tensor, and judge tensor files. */
#ifndef ORACLE_CLI_BY_HAND_H
#define ORACLE_CLI_BY_HAND_H

#include "cli/cli.h"

/* Each returns the exit status. `shape` is a list such as "1,64", or NULL. */
int write_probe(const invocation *given, ref_op op, const char *path, const char *shape);
int identify_files(const invocation *given, ref_op op, const char *x_path, const char *y_path);

#endif

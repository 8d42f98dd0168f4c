/* The options that build a user's kernel, for every command that takes a target. */
#ifndef ORACLE_CLI_SOURCE_OPTIONS_H
#define ORACLE_CLI_SOURCE_OPTIONS_H

#include "cli/cli.h"
#include "source/build.h"

extern const struct poptOption source_option_table[], run_option_table[];

bool has_sources(void);
bool declare_sources(message *error);

/* Checks the options against each other. With sources, the target defaults to `native`. */
bool check_source_options(invocation *given, message *error);

/* Builds the sources the first time. It lasts until finish_sources. */
const source_build *build_sources(build_kind kind, message *error);
target *open_sources(message *error);

/* Follows a command that has closed its targets, and returns its final exit status. */
int finish_sources(const invocation *given, int status);

#endif

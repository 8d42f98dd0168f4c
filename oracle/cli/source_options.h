/* The options that build a user's kernel, for every command that takes a target. */
#ifndef ORACLE_CLI_SOURCE_OPTIONS_H
#define ORACLE_CLI_SOURCE_OPTIONS_H

#include "cli/cli.h"
#include "source/build.h"

extern const struct poptOption source_option_table[], run_option_table[];

bool has_sources(void);
bool declare_sources(message *error);

/* Checks the options against each other. With sources, the target defaults to `native`. */
bool begin_sources(const command *chosen, invocation *given, message *error);

/* Each builds the sources the first time, for `native` if the name is NULL. */
const source_build *build_sources(const char *target_name, build_kind kind, message *error);
target *open_sources(const char *target_name, message *error);

/* Follows a command that has closed its targets, and returns its final exit status. */
int end_sources(const invocation *given, int status);

/* Adds to a command's JSON whose kernel ran and where; and prints what its name leaves out. */
void add_target_keys(json_t *object, const target *judged);
void print_vector_lengths(FILE *out, const target *judged);

/* The parts of --coverage. Only coverage_note may be called without that flag. */
bool coverage_begin(const char *folder, const char *command_name, const invocation *given,
                    message *error);
void coverage_note(const char *label, const char *value);
void coverage_watch(target *opened, const source_build *built);
int coverage_end(const invocation *given, const source_build *built, int status);

#endif

/* The commands that the Python package runs. This program lists them, and says how to get them. */
#ifndef ORACLE_CLI_PACKAGE_COMMANDS_H
#define ORACLE_CLI_PACKAGE_COMMANDS_H

#include <stdbool.h>
#include <stdio.h>

/* Prints a paragraph of those that have this name, or of all if it is NULL. */
void print_package_commands(FILE *out, const char *name);

/* `argv` starts at the command's name, and ends with NULL. */
bool needs_package(const char *const *argv);

/* Returns the exit status. */
int refuse_without_package(const char *const *argv);

#endif

/* From the words of a command line to an invocation. */
#ifndef ORACLE_CLI_OPTIONS_H
#define ORACLE_CLI_OPTIONS_H

#include "cli/cli.h"

/* `argv` starts at the command's name. Returns the exit status. */
int cli_run_command(const command *chosen, int argc, const char **argv);

/* The fields' options. The `val` of each is its field plus 1. */
const struct poptOption *cli_field_options(void);
const char *cli_flag_name(ref_field field);
bool cli_set_field(field_flags *fields, ref_field field, const char *text, message *error);

/* Reads and checks the values once all flags are set, since a file's can depend on the types. The
 * error does not name the flag. */
bool cli_finish_field(field_flags *fields, ref_field field, message *error);

static inline size_t cli_list_length(const field_flags *fields, ref_field field) {
    return fields->files[field] ? fields->files[field]->count : fields->given[field].count;
}

/* Numbers are decimal unless they start with 0x. An integer lies in -max - 1 to max. */
bool cli_parse_real(const char *text, double *value, message *error);
bool cli_parse_integer(const char *text, long long max, long long *value, message *error);

#endif

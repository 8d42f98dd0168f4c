/* From the words of a command line to an invocation. */
#ifndef ORACLE_CLI_OPTIONS_H
#define ORACLE_CLI_OPTIONS_H

#include "cli/cli.h"

/* `argv` starts at the command's name. Returns the exit status. */
int cli_run_command(const command *chosen, int argc, const char **argv);

void cli_fail_as_json(bool enabled);

/* Each of these options has a `val` from 1 up, which cli_set_field takes. */
extern const struct poptOption cli_dialect_options[], cli_field_options[];
bool cli_set_field(field_flags *fields, int option, const char *text, message *error);
/* Reads the files of parameters, which can depend on the types, once all flags are set. */
bool cli_finish_fields(field_flags *fields, message *error);
void cli_free_fields(field_flags *fields);

/* Numbers are decimal unless they start with 0x. An integer lies in -max - 1 to max. */
bool cli_parse_real(const char *text, double *value, message *error);
bool cli_parse_integer(const char *text, long long max, long long *value, message *error);

/* Sets the types that were not given and that a file of zero points implies. */
void cli_types_from_zero_points(field_flags *fields, ref_op op);

/* The list that was given for a per-channel field. */
typedef struct param_list {
    const char *flag;
    size_t length;
    fixed_list held;
    npy_reader *file; /* or NULL */
} param_list;

param_list cli_param_list(const field_flags *fields, const char *key);

/* A call of this shape, from the first value of each list. */
bool cli_first_values_to_call(const field_flags *fields, ref_op op, size_t rank,
                              const size_t *shape, ref_call *out, message *error);

#endif

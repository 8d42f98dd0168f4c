/* What a command is made of. The file commands/NAME.c defines `const command NAME_command`.
 * Options are popt's: a command lists its own in a table that points at its static variables. */
#ifndef ORACLE_CLI_CLI_H
#define ORACLE_CLI_CLI_H

#include "case/json.h"
#include "generate/generate.h"
#include "npy/npy.h"
#include "system/files.h"
#include "target/target.h"

#include <popt.h>

enum { EXIT_AGREE = 0, EXIT_MISMATCH = 1, EXIT_BAD_INPUT = 2 };

/* The shared options that a command takes. */
enum {
    TAKES_JSON = 1,    /* --json */
    TAKES_TARGET = 2,  /* --target, --kernel, --command */
    TAKES_DIALECT = 4, /* --dialect, --as */
    TAKES_FIELDS = 8,  /* --in, --out, --scale, --zero-point and a case's other fields */
    STREAMS_LISTS = 16 /* it gets parameters only through cli_read_params */
};

/* A case's fields, as flags. Only the `count` and `values` of each are set, and a field that was
 * not given has none. Types, layouts and booleans are their enumerators. Numbers are as typed, not
 * yet rounded to their type; those of integer fields are known to fit i32. */
typedef struct field_flags {
    const char *dialect;        /* as typed, or NULL; cli_op finds its variant */
    const ref_runtime *runtime; /* that --as names, which then sets `dialect`; or NULL */
    constraint given[REF_FIELD_COUNT];
    npy_reader *files[REF_FIELD_COUNT]; /* of the lists that came from one */
    bool streams_lists;                 /* such a list then holds only its first value */
} field_flags;

typedef struct invocation {
    size_t argument_count;
    const char *const *arguments; /* the words that are not options */
    const char *const *words;     /* all that follow the command's name, and then NULL */
    int json;
    const char *target, *kernel, *command; /* at most one is not NULL */
    field_flags fields;
} invocation;

typedef struct command {
    const char *name;
    const char *summary;   /* one line, for `exactq --help` */
    const char *arguments; /* such as "OP --dialect D" */
    const char *details;   /* more for --help, or NULL */
    const char *example;   /* whole command lines */
    size_t min_arguments, max_arguments;
    bool is_internal; /* `exactq --help` does not list it */
    unsigned takes;
    const struct poptOption *options;               /* its own, each with val 0; or NULL */
    int (*run)(const invocation *given);            /* returns the exit status */
    void (*after_refusal)(const invocation *given); /* or NULL; follows any exit status of 2 */
} command;

/* Prints "exactq: ..." on standard error, and returns EXIT_BAD_INPUT. Under --json, it also puts
 * {"error": ...} on standard output. */
int cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Reads numbers with commas between them, and refuses what looks like 1,024 or 0,05. Free
 * `list->values`, also after a failure. */
bool cli_parse_list(const char *text, bool values_are_large, constraint *list, message *error);

/* A JSON string of any bytes: those that are not UTF-8 are replaced. */
json_t *cli_json_text(const char *text);

/* Opens what --target, --kernel or --command names: `native` if none does. */
target *cli_open_target(const invocation *given, message *error);

/* Reads the first argument as an op, and --dialect as one of its variants. Without that flag the
 * variant is NULL, unless the op has no dialects. */
bool cli_op(const invocation *given, ref_op *op, const ref_variant **variant, message *error);

/* The same, but there must be a variant. */
bool cli_op_with_dialect(const invocation *given, ref_op *op, const ref_variant **variant,
                         message *error);

/* Refuses a call of an element-wise op if a set of its parameters is outside its dialect's domain.
 * The caller skips this under --everywhere, which the error suggests. */
bool cli_check_domain(const ref_call *call, message *error);

/* The type that an attribute such as REF_IN has, or REF_NO_TYPE; and a way to give it one. */
static inline ref_type cli_type(const field_flags *fields, ref_field side) {
    return fields->given[side].count ? (ref_type)fields->given[side].values[0] : REF_NO_TYPE;
}
void cli_set_type(field_flags *fields, ref_field side, ref_type type);

/* Fills in the types that the op has and that were not given. A file of 8- or 16-bit zero points
 * gives the type of its side, as in ONNX, and a file of scales gives `scale_type`. The copy borrows
 * the lists. */
field_flags cli_default_types(const field_flags *given, ref_op op);

/* Gives the flags that were left out what a kernel's declaration fixes: a type, if it lacks the
 * usual one, and its clamp. They borrow from `declared`. */
void cli_adopt_declaration(field_flags *fields, ref_op op, const support *declared);

/* The same as cli_default_types, but first takes the types from a file of inputs, and one of
 * answers or NULL. It fails if a file leaves its type in doubt. */
bool cli_infer_types(field_flags *fields, ref_op op, const npy_reader *x, const npy_reader *y,
                     message *error);

/* Builds a call of this shape from the flags, with no `x` and only the first set of parameters.
 * Free it with call_free. A file of parameters that has the call's rank must also have the shape
 * that the axis and blocks give. */
bool cli_fields_to_outline(const field_flags *fields, ref_op op, const ref_shape *shape,
                           ref_call *out, message *error);

/* Gives a piece that borrows the outline's parameters its own, from channel `first` on, and checks
 * them. Free it with call_free, also after a failure. */
bool cli_read_params(const field_flags *fields, size_t first, ref_call *piece, message *error);

/* The outline with all of its parameters, and still no `x`. */
bool cli_fields_to_shaped_call(const field_flags *fields, ref_op op, const ref_shape *shape,
                               ref_call *out, message *error);

/* Builds a valid call of an element-wise op from the flags, with one zero element for each set of
 * parameters: shape [N] and axis 0, or per tensor if N is 1. A list of one serves every set.
 * Types have their defaults. Free it with call_free. */
bool cli_fields_to_call(const field_flags *fields, ref_op op, ref_call *out, message *error);

#endif

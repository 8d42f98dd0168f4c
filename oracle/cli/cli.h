/* What a command is made of. The file commands/NAME.c defines `const command NAME_command`.
 * Options are popt's: a command lists its own in a table that points at its static variables. */
#ifndef ORACLE_CLI_CLI_H
#define ORACLE_CLI_CLI_H

#include "case/json.h"
#include "files/files.h"
#include "generate/generate.h"
#include "npy/npy.h"
#include "target/target.h"

#include <popt.h>

enum { EXIT_AGREE = 0, EXIT_MISMATCH = 1, EXIT_BAD_INPUT = 2 };

/* The shared options that a command takes. */
enum {
    TAKES_JSON = 1,   /* --json */
    TAKES_TARGET = 2, /* --target, --kernel, --command */
    TAKES_DIALECT = 4,
    TAKES_FIELDS = 8,  /* --in, --out, --scale, --zero-point and a case's other fields */
    STREAMS_LISTS = 16 /* it gets parameters only through cli_read_params */
};

enum { LIST_FLAG_COUNT = 12 };

/* A case's fields, as flags. A list that was not given is empty. Numbers are as typed, not yet
 * rounded to their type; those of integer fields are known to fit int32. */
typedef struct field_flags {
    bool has_dialect, has_in, has_out;
    ref_dialect dialect;
    ref_type in, out;
    ref_layout layout; /* a named layout, or REF_PER_TENSOR */
    bool no_saturate;
    fixed_params fixed;
    fixed_list nudged_min, nudged_max;
    npy_reader *files[LIST_FLAG_COUNT]; /* of the lists that came from one */
    bool streams_lists;                 /* such a list then holds only its first value */
} field_flags;

typedef struct invocation {
    size_t argument_count;
    const char *const *arguments; /* the words that are not options */
    bool json;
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
    unsigned takes;
    const struct poptOption *options;    /* its own, each with val 0; or NULL */
    int (*run)(const invocation *given); /* returns the exit status */
    void (*after_refusal)(
        void); /* or NULL; follows any exit status of 2, even if `run` was not reached */
} command;

/* Prints "exactq: ..." on standard error, and returns EXIT_BAD_INPUT. Under --json, it also puts
 * {"error": ...} on standard output. */
int cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Reads numbers with commas between them, and refuses what looks like 1,024 or 0,05. Free
 * `list->values`, also after a failure. */
bool cli_parse_list(const char *text, bool values_are_large, fixed_list *list, message *error);

/* A JSON string of any bytes: those that are not UTF-8 are replaced. */
json_t *cli_json_text(const char *text);

/* Opens what --target, --kernel or --command names: `native` if none does. */
target *cli_open_target(const invocation *given, message *error);

/* Reads the first argument as an op, and checks that it has the --dialect, if one was given. */
bool cli_op(const invocation *given, ref_op *op, message *error);

/* The same, but --dialect must be given, unless the op has none. */
bool cli_op_with_dialect(const invocation *given, ref_op *op, message *error);

/* Refuses a call of an element-wise op if a set of its parameters is outside its dialect's domain.
 * The caller skips this under --everywhere, which the error suggests. */
bool cli_check_domain(const ref_call *call, message *error);

/* The op and the flags that were given, as the start of a case: a new reference. */
json_t *cli_fields_to_json(const field_flags *fields, ref_op op);

/* Fills in the types that were not given: f32 on the float side; else i32 in (i8 for dequantize)
 * and i8 out (u8 for dynamic_quantize). xnnpack-cvt takes one type for both. A file of 8-
 * or 16-bit zero points gives the type of its side, as in ONNX. */
field_flags cli_default_types(const field_flags *given, ref_op op);

/* The same, but first takes the types from a file of inputs, and one of answers or NULL. It fails
 * if a file leaves its type in doubt. */
bool cli_infer_types(field_flags *fields, ref_op op, const npy_reader *x, const npy_reader *y,
                     message *error);

/* Builds a call of this shape from the flags, with no `x` and only the first set of parameters.
 * Free it with call_free. A file of parameters that has the call's rank must also have the shape
 * that the axis and blocks give. */
bool cli_fields_to_outline(const field_flags *fields, ref_op op, size_t rank, const size_t *shape,
                           ref_call *out, message *error);

/* Fills and checks the parameters of a piece of that call: its sets from number `first` on. */
bool cli_read_params(const field_flags *fields, const ref_call *outline, size_t first,
                     ref_call *piece, message *error);

/* The outline with all of its parameters. */
bool cli_fields_to_shaped_call(const field_flags *fields, ref_op op, size_t rank,
                               const size_t *shape, ref_call *out, message *error);

/* Builds a valid call of an element-wise op from the flags, with one zero element for each set of
 * parameters: shape [N] and axis 0, or per tensor if N is 1. A list of one serves every set.
 * Types have their defaults. Free it with call_free. */
bool cli_fields_to_call(const field_flags *fields, ref_op op, ref_call *out, message *error);

#endif

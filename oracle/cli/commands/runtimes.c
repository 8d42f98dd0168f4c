/* The table of runtimes, as text and as JSON. */
#include "case/names.h"
#include "cli/cli.h"

/* The calls for which a runtime may leave its usual dialect of an op. */
static const struct {
    const char *name;
    ref_call call;
} exceptions[] = {
    {"u8 weights", {.in = REF_U8, .out = REF_U8, .w_type = REF_U8}},
    {"i16", {.in = REF_I16, .out = REF_I16}},
    {"an i64 bias", {.in = REF_I16, .out = REF_I16, .bias_type = REF_I64}},
    {"an i16 input", {.in = REF_I16, .out = REF_F32}},
    {"an i16 output", {.in = REF_F32, .out = REF_I16}},
    {"i8 to i16", {.in = REF_I8, .out = REF_I16}},
    {"i8 to u8", {.in = REF_I8, .out = REF_U8}},
    {"an axis", {.layout = REF_PER_AXIS}},
};

/* NULL if the op has no such call, or if it has the dialect that is already shown for it. */
static const ref_variant *exception_to(const ref_runtime *runtime, ref_op op, ref_call call) {
    call.op = op;
    if ((call.w_type && !ref_has_weights(op)) || (call.layout && !ref_op_takes(op, REF_AXIS)))
        return NULL;
    const ref_call shown = call.bias_type ? (ref_call){.op = op, .in = call.in, .out = call.out}
                                          : (ref_call){.op = op};
    const ref_variant *variant = ref_runtime_variant(runtime, &call);
    return variant == ref_runtime_variant(runtime, &shown) ? NULL : variant;
}

static json_t *describe(const ref_runtime *runtime, bool as_text) {
    json_t *dialects = json_object(), *others = json_array();
    if (as_text)
        printf("%s: %s\n", runtime->name, runtime->summary);
    for (ref_op op = 0; op < REF_OP_COUNT; op++) {
        const ref_variant *usual = ref_runtime_variant(runtime, &(ref_call){.op = op});
        if (!usual)
            continue;
        json_object_set_new(dialects, ref_op_name(op), json_string(usual->dialect));
        message line;
        message_set(&line, "  %-18s%s", ref_op_name(op), usual->dialect);
        for (size_t i = 0; i < sizeof exceptions / sizeof *exceptions; i++) {
            const ref_variant *other = exception_to(runtime, op, exceptions[i].call);
            if (!other)
                continue;
            message_set(&line, "%s; %s with %s", line.text, other->dialect, exceptions[i].name);
            json_array_append_new(others,
                                  json_pack("{s:s, s:s, s:s}", "op", ref_op_name(op), "with",
                                            exceptions[i].name, "dialect", other->dialect));
        }
        if (as_text)
            puts(line.text);
    }
    return json_pack("{s:s, s:s, s:o, s:o}", "name", runtime->name, "summary", runtime->summary,
                     "dialects", dialects, "exceptions", others);
}

static int run(const invocation *given) {
    const ref_runtime *only = NULL;
    message error;
    if (given->argument_count > 0 &&
        !runtime_from_name("runtime", given->arguments[0], &only, &error))
        return cli_fail("%s", error.text);
    json_t *list = json_array();
    for (size_t i = 0; ref_runtime_at(i); i++) {
        if (only && only != ref_runtime_at(i))
            continue;
        if (!given->json && json_array_size(list) > 0)
            putchar('\n');
        json_array_append_new(list, describe(ref_runtime_at(i), !given->json));
    }
    if (given->json)
        json_write_line(stdout, json_pack("{s:O}", "runtimes", list));
    json_decref(list);
    return EXIT_AGREE;
}

const command runtimes_command = {
    .name = "runtimes",
    .summary = "Show the dialect that each runtime uses for each op",
    .arguments = "[RUNTIME]",
    .details = "--as RUNTIME stands for that dialect wherever --dialect is taken. Where an op "
               "lacks a\nruntime's own dialect, tflite stands in for it.",
    .example = "exactq runtimes litert-optimized",
    .max_arguments = 1,
    .takes = TAKES_JSON,
    .run = run,
};

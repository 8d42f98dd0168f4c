#include "check/identify/identify.h"
#include "check/identify/relabel.h"
#include "cli/by_hand.h"
#include "cli/dialect_sets.h"
#include "cli/present.h"

static char *probe_path, *probe_shape;

static const struct poptOption options[] = {
    {"probe", 0, POPT_ARG_STRING, &probe_path, 0,
     "write an input tensor that tells the dialects apart, for the given parameters", "X.npy"},
    {"shape", 0, POPT_ARG_STRING, &probe_shape, 0, "the probe's shape (default: 1027)", "LIST"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, case_option_table, 0, "Which cases:", NULL},
    POPT_TABLEEND};

/* Only onnx has the other types, so they say nothing about which dialect this is. */
static void prefer_shared_types(uint32_t *types) {
    const uint32_t shared =
        1U << REF_F32 | 1U << REF_I32 | 1U << REF_I16 | 1U << REF_U16 | 1U << REF_I8 | 1U << REF_U8;
    if (*types & shared)
        *types &= shared;
}

static void explain_several(FILE *out, ref_op op, dialect_set matches) {
    ref_call call;
    if (!find_separating_call(op, matches, &call)) {
        fputs("They are one function: no input was found that tells them apart.\n", out);
        return;
    }
    char kind[KIND_NAME_SIZE];
    kind_name(op, kind_of(&call), kind);
    fprintf(out,
            "They are one function on all that this target was given and answered. They differ\n"
            "elsewhere, as on some cases of %s.\n",
            kind);
    call_free(&call);
}

/* A dialect with fewer types can match a kernel that is wrong on its other ones. */
static void explain_uncovered(FILE *out, const identification *done) {
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++) {
        const ref_call *call = &done->counterexamples[dialect];
        if (!done->tally.wrong[dialect] || dialects_taking(call, done->matches))
            continue;
        char kind[KIND_NAME_SIZE];
        kind_name(call->op, kind_of(call), kind);
        fprintf(
            out,
            "The target also takes cases that no match covers. On one of %s, it differs from %s.\n",
            kind, ref_dialect_name(dialect));
        return;
    }
}

static void explain_nearest(FILE *out, const identification *done, case_options within,
                            json_t *summary) {
    const char *name = ref_dialect_name(done->nearest);
    print_scores(out, &done->tally);
    fprintf(out, "nearest: %s, which differs here:\n", name);
    json_object_set_new(summary, "nearest", json_string(name));
    within.options.dialect = done->nearest;
    trial finding = trial_run(done->judged, call_copy(&done->counterexamples[done->nearest]), NULL);
    if (trial_is_finding(&finding))
        json_object_update_new(
            summary, present_finding(out, done->judged, &within, &finding, &(call_history){0}));
    else
        fputs("  The target gave another answer when it was asked again.\n", out);
    trial_free(&finding);
}

static int report(const invocation *given, const identification *done, const case_options *within) {
    const case_counts total = done->source.total;
    FILE *out = given->json ? stderr : stdout;
    json_t *summary =
        json_pack("{s:o,s:I,s:I,s:I}", "matches", dialects_to_json(done->matches), "cases",
                  (json_int_t)total.judged, "skipped", (json_int_t)total.skipped, "failed_calls",
                  (json_int_t)done->failed_calls);
    print_dialects(out, "matches: ", done->matches);
    fprintf(out, "%zu cases were answered, and %zu skipped.\n", total.judged, total.skipped);
    if (done->failed_calls)
        fprintf(out, "%zu calls failed%s. The first: %s\n", done->failed_calls,
                done->matches ? ", outside the matches' domains" : "", done->first_failure.text);
    if (!done->matches)
        explain_nearest(out, done, *within, summary);
    else
        explain_uncovered(out, done);
    if (done->matches & (done->matches - 1) && !given->json)
        explain_several(out, within->options.op, done->matches);
    if (given->json)
        json_write_line(stdout, json_incref(summary));
    json_decref(summary);
    return done->matches ? EXIT_AGREE : EXIT_MISMATCH;
}

static int identify_target(const invocation *given, ref_op op) {
    case_options within;
    message error;
    target *opened = open_with_case_options(given, op, &within, &error);
    if (!opened)
        return cli_fail("%s", error.text);
    const field_flags *fields = &given->fields;
    target *judged =
        target_relabel(opened, fields->has_dialect ? 1U << fields->dialect : dialects_of(op));
    within.options.within.dialects = judged->supports.dialects;
    prefer_shared_types(&within.options.within.in_types);
    prefer_shared_types(&within.options.within.out_types);
    identification asking = {.judged = judged,
                             .cases = within.cases,
                             .source = {.options = within.options, .random = {within.seed}}};
    const int status =
        identify(&asking, &error) ? report(given, &asking, &within) : cli_fail("%s", error.text);
    identification_free(&asking);
    target_close(judged);
    return status;
}

static const char *flaw_in_usage(const invocation *given, ref_op op) {
    const bool has_files = given->argument_count > 1;
    if (op == REF_MIN_MAX)
        return "op: min_max has no dialects";
    if (given->argument_count == 2)
        return "give two tensor files: the input, then the output";
    if (has_files + (probe_path != NULL) + (given->target || given->kernel || given->command) > 1)
        return "give only one of: a target, a pair of files, --probe";
    if (probe_shape && !probe_path)
        return "--shape: goes with --probe";
    if ((has_files || probe_path) && !op_takes_params(op))
        return "op: tensor files need quantize, dequantize, rescale or requantize";
    return NULL;
}

static int run(const invocation *given) {
    ref_op op;
    message error;
    if (!cli_op(given, &op, &error))
        return cli_fail("%s", error.text);
    const char *flaw = flaw_in_usage(given, op);
    if (flaw)
        return cli_fail("%s", flaw);
    if (probe_path)
        return write_probe(given, op, probe_path, probe_shape);
    if (given->argument_count > 1)
        return identify_files(given, op, given->arguments[1], given->arguments[2]);
    return identify_target(given, op);
}

const command identify_command = {
    .name = "identify",
    .summary = "Find the dialects that an unknown kernel follows",
    .arguments = "OP [X.npy Y.npy]",
    .details =
        "It asks a target, or reads a kernel's input and output from files. If no dialect "
        "matches,\n"
        "it gives the nearest with a counterexample, and exits with 1. --dialect only sets the\n"
        "name that the cases carry, for a target that goes by it.",
    .example = "exactq identify quantize --command 'python3 my_runtime.py'\n"
               "exactq identify quantize --scale 0.7 --zero-point 3 --probe x.npy\n"
               "exactq identify quantize x.npy y.npy --scale 0.7 --zero-point 3",
    .min_arguments = 1,
    .max_arguments = 3,
    .takes = TAKES_JSON | TAKES_TARGET | TAKES_DIALECT | TAKES_FIELDS,
    .options = options,
    .run = run};

#include "cli/judge.h"
#include "cli/source_options.h"

static char *probe_path, *probe_shape;

static const struct poptOption options[] = {
    {"probe", 0, POPT_ARG_STRING, &probe_path, 0,
     "write an input tensor that tells the dialects apart, for the given parameters", "X.npy"},
    {"shape", 0, POPT_ARG_STRING, &probe_shape, 0, "the probe's shape (default: 1027)", "LIST"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, case_option_table, 0, "Which cases:", NULL},
    POPT_TABLEEND};

/* Hardly a dialect has the other types, so they say nothing about which one this is. */
static void prefer_shared_types(ref_set *types) {
    const ref_set shared = REF_BIT(REF_F32) | REF_BIT(REF_I32) | REF_BIT(REF_I16) |
                           REF_BIT(REF_U16) | REF_BIT(REF_I8) | REF_BIT(REF_U8);
    if (*types & shared)
        *types &= shared;
}

static void explain_several(FILE *out, ref_op op, candidates matches) {
    size_t kind;
    if (find_separating_kind(op, matches, &kind))
        fprintf(out,
                "They are one function on all that this target was given and answered. They "
                "differ\nelsewhere, as on some cases of %s.\n",
                kind_name(kind).text);
    else
        fputs("They are one function: no input was found that tells them apart.\n", out);
}

static void explain_uncovered(FILE *out, candidates matches) {
    const candidates named = named_among(matches);
    const candidate *c = named.begin;
    while (c < named.end &&
           (!c->wrong || set_current_call(best_matches(matches), &c->counterexample)))
        c++;
    if (c < named.end)
        fprintf(
            out,
            "The target also takes cases that no match covers. On one of %s, it differs from %s.\n",
            kind_name(kind_of(&c->counterexample)).text, c->variant->dialect);
}

static int report(const invocation *given, const identification *done, const case_options *within) {
    const case_counts total = done->source.total;
    const size_t matches = activate_matches(done->dialects);
    FILE *out = given->json ? stderr : stdout;
    json_t *summary = present_matches(out, given, within->options.op, done->dialects);
    json_t *runtimes = matching_runtimes(done);
    if (json_array_size(runtimes))
        print_names(out, "runtimes: ", runtimes);
    json_object_set_new(summary, "runtimes", runtimes);
    json_object_update_new(summary, json_pack("{s:I,s:I,s:I}", "cases", (json_int_t)total.judged,
                                              "skipped", (json_int_t)total.skipped, "failed_calls",
                                              (json_int_t)done->failed_calls));
    fprintf(out, "%zu cases were answered, and %zu skipped.\n", total.judged, total.skipped);
    add_target_keys(summary, done->judged);
    if (done->judged->built || done->judged->emulated)
        fprintf(out, "They ran on %s%s.\n", done->judged->name,
                done->judged->emulated ? " (emulated)" : "");
    print_vector_lengths(out, done->judged);
    if (done->failed_calls)
        fprintf(out, "%zu calls failed%s. The first: %s\n", done->failed_calls,
                matches ? ", outside the matches' domains" : "", done->first_failure.text);
    if (matches)
        explain_uncovered(out, done->dialects);
    else
        present_nearest(out, done->judged, done->dialects, done->nearest, *within, summary);
    if (activate_matches(named_among(done->dialects)) > 1 && !given->json)
        explain_several(out, within->options.op, named_among(done->dialects));
    if (given->json)
        json_write_line(stdout, json_incref(summary));
    json_decref(summary);
    return matches ? EXIT_AGREE : EXIT_MISMATCH;
}

static int identify_target(const invocation *given, ref_op op, const ref_variant *label) {
    case_options within = {.options = {.op = op, .variant = label}};
    message error;
    target *opened = open_with_case_options(given, &within, &error);
    if (!opened)
        return cli_fail("%s", error.text);
    within.options.within.dialect_count = 0;
    prefer_shared_types(&within.options.within.in_types);
    prefer_shared_types(&within.options.within.out_types);
    if (ref_has_blocks(op)) {
        target *judged = target_relabel(opened, label);
        const int status = identify_formats(given, judged, &within);
        target_close(judged);
        return status;
    }
    identification asking = {.judged = target_relabel(opened, label),
                             .cases = within.cases,
                             .source = {.options = within.options, .random = {within.seed}},
                             .dialects = candidates_of(op)};
    const int status =
        identify(&asking, &error) ? report(given, &asking, &within) : cli_fail("%s", error.text);
    candidates_free(asking.dialects);
    target_close(asking.judged);
    return status;
}

static const char *flaw_in_usage(const invocation *given, ref_op op) {
    const bool has_files = given->argument_count > 1;
    if (given->argument_count == 2)
        return "give two tensor files: the input, then the output";
    if (has_files + (probe_path != NULL) + (given->target || given->kernel || given->command) > 1)
        return "give only one of: a target, a pair of files, --probe";
    if (probe_shape && !probe_path)
        return "--shape: goes with --probe";
    if ((has_files || probe_path) && !ref_is_elementwise(op))
        return "op: tensor files need quantize, dequantize, rescale or requantize";
    return NULL;
}

static int run(const invocation *given) {
    ref_op op;
    const ref_variant *label;
    message error;
    if (!cli_op(given, &op, &label, &error))
        return cli_fail("%s", error.text);
    if (!ref_has_dialects(op))
        return cli_fail("op: %s has no dialects", ref_op_name(op));
    const char *flaw = flaw_in_usage(given, op);
    if (flaw)
        return cli_fail("%s", flaw);
    if (probe_path)
        return write_probe(given, op, probe_path, probe_shape);
    if (given->argument_count > 1)
        return identify_files(given, op, given->arguments[1], given->arguments[2]);
    return identify_target(given, op, label);
}

const command identify_command = {
    .name = "identify",
    .summary = "Find the dialects or recipes that an unknown kernel follows",
    .arguments = "OP [X.npy Y.npy]",
    .details =
        "It asks a target, or reads a kernel's input and output from files. If no named dialect\n"
        "matches, it spells out a recipe that does. Failing that, it gives the nearest with a\n"
        "counterexample, and exits with 1. --dialect only sets the name that the cases carry, for\n"
        "a target that goes by it.",
    .example = "exactq identify quantize --command 'python3 my_runtime.py'\n"
               "exactq identify quantize --scale 0.7 --zero-point 3 --probe x.npy\n"
               "exactq identify quantize x.npy y.npy --scale 0.7 --zero-point 3",
    .min_arguments = 1,
    .max_arguments = 3,
    .takes = TAKES_JSON | TAKES_TARGET | TAKES_DIALECT | TAKES_FIELDS,
    .options = options,
    .run = run};

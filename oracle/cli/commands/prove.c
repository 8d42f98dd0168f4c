#include "cli/scan_options.h"

#include <stdlib.h>

static const invocation *invoked;
static proof how;
static int sample;
static const char *save_path;

static const struct poptOption options[] = {
    {"sample", 0, POPT_ARG_NONE, &sample, 0,
     "try only the inputs near each step and a stride between: quick, but not a proof", NULL},
    {"save", 0, POPT_ARG_STRING, (void *)&save_path, 0,
     "add a wrong case to this file (default: a new one in this folder)", "FILE"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, scan_options, 0, NULL, NULL},
    POPT_TABLEEND};

static bool open_subject(message *error) {
    how.subject = cli_open_target(invoked, error);
    return how.subject != NULL;
}

static void close_subject(void) {
    target_close(how.subject);
}

static void sweep(const parameter_set *set, key_range keys, set_result *found) {
    proof_sweep(&how, set, keys, found);
}

static void place(const parameter_set *set, key_range keys, set_result *found) {
    proof_positions(&how, set, keys, found, NULL);
}

/* Runs the positions after a clean sweep. Their inputs have been counted already. */
static void add_positions(scan *plan) {
    scan positions = *plan;
    positions.examine = place;
    positions.chunk_size = UINT64_MAX;
    scan_run(&positions);
    plan->end = positions.end;
    for (size_t i = 0; i < plan->sets.count; i++) {
        const set_result *found = &positions.results[i];
        plan->results[i].forms = found->forms;
        const bool is_wrong = found->judged.differing > 0;
        set_result *total =
            &plan->results[is_wrong ? i - plan->sets.items[i].channel + found->wrong_channel : i];
        if (is_wrong ? !total->by_position : found->ending != OUTCOME_ANSWERED) {
            set_result_merge(total, &plan->sets.items[i], found);
            if (found->ending == OUTCOME_SKIPPED)
                continue;
            total->by_position = true;
            total->found_with = i;
        }
    }
    scan_free_results(&positions);
}

/* Times a few batches, after one that lets the command start. */
static int refuse_command(const parameter_set *set, size_t set_count) {
    const key_range first = {0xc0000000U, 0xc0000000U + SWEEP_BATCH - 1};
    const key_range timed = {first.last + 1, first.last + 4 * SWEEP_BATCH};
    set_result found = set_result_allocate(1);
    proof_sweep(&how, set, first, &found);
    const double started = seconds_now();
    proof_sweep(&how, set, timed, &found);
    const double seconds = (seconds_now() - started) / (double)range_size(timed) * 0x1p32;
    free(found.judged.ranges);
    if (found.ending != OUTCOME_ANSWERED)
        return cli_fail("%s", found.why.text);
    return cli_fail("--command: all 2^32 values of %s would take about %s as JSON lines. Use "
                    "--sample, a narrower --in, or --kernel",
                    ref_type_of(set->call.in)->name,
                    describe_duration(seconds * (double)set_count).text);
}

static int prove(scan *plan) {
    message error;
    for (size_t i = 0; i < plan->sets.count; i++)
        if (!target_has_kernels(how.subject, plan->sets.items[i].call.op,
                                plan->sets.items[i].call.variant, &error))
            return cli_fail("%s", error.text);
    size_t wide = 0, wide_count = 0;
    for (size_t i = 0; i < plan->sets.count; i++)
        if (is_wide(plan->sets.items[i].call.in) && wide_count++ == 0)
            wide = i;
    if (invoked->command && wide_count > 0 && !sample)
        return refuse_command(&plan->sets.items[wide], wide_count);
    /* A command is started only once, and workers on bare metal cannot lock their counts' files. */
    if (invoked->command || (how.subject->built && how.subject->built->counts_coverage))
        plan->jobs = 1;
    const double started = seconds_now();
    scan_run(plan);
    if (plan->end == SCAN_COMPLETE && add_up(plan).differing == 0 && add_up(plan).judged > 0)
        add_positions(plan);
    return deliver_verdict(plan, &how, invoked->json, seconds_now() - started, save_path);
}

static int run(const invocation *given) {
    message error;
    invoked = given;
    how = (proof){.sample = sample, .everywhere = scan_everywhere};
    scan plan = {.chunk_size = sample ? SAMPLE_CHUNK : SWEEP_CHUNK,
                 .max_ranges = SWEEP_REPLY_RANGES,
                 .open = open_subject,
                 .close = close_subject,
                 .examine = sweep};
    const bool ready = output_declare("--save", save_path, &error) && open_subject(&error) &&
                       read_scan(given, &how.subject->supports, &plan, &error) &&
                       check_sets(&plan, plan.sets.items, &error);
    const int status = ready ? prove(&plan) : cli_fail("%s", error.text);
    close_subject();
    scan_free_results(&plan);
    sets_free(&plan.sets);
    return status;
}

const command prove_command = {
    .name = "prove",
    .summary = "Compare a target with the reference on every input value",
    .arguments = "OP --dialect D",
    .details = "Tries all 2^32 values of f32 or i32, or all those of a narrower type, for each "
               "channel's parameters.\nFor an 8-bit add, sub or mul, it tries all 65,536 "
               "pairs.\nThen it puts the values beside each step into every lane "
               "and tail.\nWith --sets, OP and --dialect may be left out; if given, "
               "they pick lines of the file.",
    .example = "exactq prove quantize --dialect onnx --out i8 --scale 0.0235 --zero-point -3",
    .max_arguments = 1,
    .takes = TAKES_JSON | TAKES_TARGET | TAKES_DIALECT | TAKES_FIELDS,
    .options = options,
    .run = run,
};

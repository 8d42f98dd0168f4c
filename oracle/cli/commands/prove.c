#include "cli/proof_verdict.h"
#include "prove/progress.h"
#include "prove/request.h"
#include "prove/summary.h"

static int sample;
static const char *save_path;

static const struct poptOption options[] = {
    {"sample", 0, POPT_ARG_NONE, &sample, 0,
     "try only the inputs near each step and a stride between: quick, but not a proof", NULL},
    {"save", 0, POPT_ARG_STRING, (void *)&save_path, 0,
     "add a wrong case to this file (default: a new one in this folder)", "FILE"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, scan_options, 0, NULL, NULL},
    POPT_TABLEEND};

typedef struct prover {
    const invocation *given;
    proof how;
} prover;

static bool open_subject(void *context, message *error) {
    prover *self = context;
    self->how.subject = cli_open_target(self->given, error);
    return self->how.subject != NULL;
}

static void close_subject(void *context) {
    target_close(((prover *)context)->how.subject);
}

static void sweep(void *context, const parameter_set *set, key_range keys, set_result *found) {
    proof_sweep(&((prover *)context)->how, set, keys, found);
}

static void place(void *context, const parameter_set *set, key_range keys, set_result *found) {
    proof_positions(&((prover *)context)->how, set, keys, found, NULL);
}

/* Runs the positions after a clean sweep. Their inputs have been counted already. */
static scan_end add_positions(scan plan, set_result *results) {
    plan.examine = place;
    plan.chunk_size = UINT64_MAX;
    set_result *placed = allocate(plan.set_count, sizeof *placed);
    const scan_end end = scan_run(&plan, placed);
    for (size_t i = 0; i < plan.set_count; i++) {
        const bool is_wrong = placed[i].judged.differing > 0;
        const size_t at = is_wrong ? i - plan.sets[i].channel + placed[i].wrong_channel : i;
        if (is_wrong ? !results[at].by_position : placed[i].ending != OUTCOME_ANSWERED) {
            set_result_merge(&results[at], plan.sets[at].call.in, &placed[i]);
            if (placed[i].ending == OUTCOME_SKIPPED)
                continue;
            results[at].by_position = true;
            results[at].found_with = i;
        }
    }
    results_free(&plan, placed);
    return end;
}

/* Times a few batches, after one that lets the command start. */
static int refuse_command(const proof *how, const parameter_set *set, size_t set_count) {
    const key_range first = {0xc0000000U, 0xc0000000U + SWEEP_BATCH - 1};
    const key_range timed = {first.last + 1, first.last + 4 * SWEEP_BATCH};
    set_result found = set_result_allocate(1);
    proof_sweep(how, set, first, &found);
    const progress clock = progress_start(0);
    proof_sweep(how, set, timed, &found);
    const double seconds = progress_seconds(&clock) / (double)range_size(timed) * 0x1p32;
    set_result_free(&found);
    if (found.ending != OUTCOME_ANSWERED)
        return cli_fail("%s", found.why.text);
    return cli_fail("--command: all 2^32 values of %s would take about %s as JSON lines. Use "
                    "--sample, a narrower --in, or --kernel",
                    ref_type_of(set->call.in)->name,
                    describe_duration(seconds * (double)set_count).text);
}

static int prove(const prover *self, const scan *plan) {
    const parameter_set *wide = NULL;
    size_t wide_count = 0;
    for (size_t i = 0; i < plan->set_count; i++) {
        if (is_wide(plan->sets[i].call.in)) {
            wide = &plan->sets[i];
            wide_count++;
        }
    }
    if (self->given->command && wide && !sample)
        return refuse_command(&self->how, wide, wide_count);

    set_result *results = allocate(plan->set_count, sizeof *results);
    verdict ruling = {self->given, plan, &self->how, results, .save_path = save_path};
    const progress clock = progress_start(0);
    ruling.end = scan_run(plan, results);
    const totals sum = add_up(plan, results);
    if (ruling.end == SCAN_COMPLETE && sum.differing == 0 && sum.judged > 0)
        ruling.end = add_positions(*plan, results);
    ruling.seconds = progress_seconds(&clock);
    const int status = deliver_verdict(&ruling);
    results_free(plan, results);
    return status;
}

static int run(const invocation *given) {
    message error;
    set_list sets = {0};
    prover self = {given, {.sample = sample, .everywhere = scan_everywhere}};
    scan plan = {.chunk_size = sample ? SAMPLE_CHUNK : SWEEP_CHUNK,
                 .max_ranges = SWEEP_REPLY_RANGES,
                 .open = open_subject,
                 .close = close_subject,
                 .examine = sweep,
                 .context = &self};
    int status = EXIT_BAD_INPUT;
    if (output_declare("--save", save_path, &error) && read_scan(given, &sets, &plan, &error) &&
        check_sets(&plan, REF_DIALECT_COUNT, &error) && open_subject(&self, &error)) {
        if (given->command) /* it is started only once */
            plan.jobs = 1;
        status = prove(&self, &plan);
        close_subject(&self);
    } else {
        cli_fail("%s", error.text);
    }
    sets_free(&sets);
    return status;
}

const command prove_command = {
    .name = "prove",
    .summary = "Compare a target with the reference on every input value",
    .arguments = "OP --dialect D",
    .details = "Tries all 2^32 values of f32 or i32, or all those of a narrower type, for each "
               "channel's parameters.\nThen it puts the values beside each step into every lane "
               "and tail.\nWith --sets, OP and --dialect may be left out; if given, "
               "they pick lines of the file.",
    .example = "exactq prove quantize --dialect onnx --out i8 --scale 0.0235 --zero-point -3",
    .max_arguments = 1,
    .takes = TAKES_JSON | TAKES_TARGET | TAKES_DIALECT | TAKES_FIELDS,
    .options = options,
    .run = run,
};

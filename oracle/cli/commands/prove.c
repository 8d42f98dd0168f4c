#include "prove/cli/verdict.h"
#include "prove/jobs.h"
#include "prove/progress.h"

static int sample;
static int everywhere;
static const char *save_path;

static const struct poptOption options[] = {
    {"sample", 0, POPT_ARG_NONE, &sample, 0,
     "try only the inputs near each step and a stride between: quick, but not a proof", NULL},
    {"everywhere", 0, POPT_ARG_NONE, &everywhere, 0,
     "judge a kernel or command outside the dialect's domain too", NULL},
    {"save", 0, POPT_ARG_STRING, (void *)&save_path, 0,
     "add a wrong case to this file (default: a new one in this folder)", "FILE"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, survey_options, 0, NULL, NULL},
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

static void examine(void *context, const ref_call *call, key_range keys, findings *found) {
    proof_range(&((prover *)context)->how, call, keys, found);
}

/* Times a few batches, after one that lets the command start. */
static int refuse_command(const proof *how, const ref_call *call, size_t set_count) {
    const key_range first = {0xc0000000U, 0xc0000000U + SWEEP_MAX_BATCH - 1};
    const key_range timed = {first.last + 1, first.last + 4 * SWEEP_MAX_BATCH};
    findings found = findings_allocate(1);
    proof_range(how, call, first, &found);
    const progress clock = progress_start(0);
    proof_range(how, call, timed, &found);
    const double seconds = progress_seconds(&clock) / (double)range_size(timed) * 0x1p32;
    findings_free(&found);
    if (found.ending != OUTCOME_ANSWERED)
        return cli_fail("%s", found.why.text);
    return cli_fail("--command: all 2^32 values of %s would take about %s as JSON lines. Use "
                    "--sample, a narrower --in, or --kernel",
                    ref_type_of(call->in)->name,
                    describe_duration(seconds * (double)set_count).text);
}

static int prove(const prover *self, const survey *plan) {
    const ref_call *wide = NULL;
    size_t wide_count = 0;
    for (size_t i = 0; i < plan->set_count; i++) {
        if (is_wide(plan->sets[i].in)) {
            wide = &plan->sets[i];
            wide_count++;
        }
    }
    if (self->given->command && wide && !sample)
        return refuse_command(&self->how, wide, wide_count);

    findings *results = allocate(plan->set_count, sizeof *results);
    verdict ruling = {self->given, plan, &self->how, results, .save_path = save_path};
    const progress clock = progress_start(0);
    ruling.end = survey_run(plan, results);
    ruling.seconds = progress_seconds(&clock);
    const int status = deliver_verdict(&ruling);
    results_free(plan, results);
    return status;
}

static int run(const invocation *given) {
    message error;
    set_list sets = {0};
    prover self = {given, {.sample = sample, .everywhere = everywhere}};
    survey plan = {.chunk_size = sample ? SAMPLE_CHUNK : SWEEP_CHUNK,
                   .max_ranges = SWEEP_REPLY_RANGES,
                   .open = open_subject,
                   .close = close_subject,
                   .examine = examine,
                   .context = &self};
    int status = EXIT_BAD_INPUT;
    if (read_survey(given, &sets, &plan, &error) && open_subject(&self, &error)) {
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
               "channel's parameters.\nWith --sets, OP and --dialect may be left out; if given, "
               "they pick lines of the file.",
    .example = "exactq prove quantize --dialect onnx --out i8 --scale 0.0235 --zero-point -3",
    .max_arguments = 1,
    .takes = TAKES_JSON | TAKES_TARGET | TAKES_DIALECT | TAKES_FIELDS,
    .options = options,
    .run = run,
};

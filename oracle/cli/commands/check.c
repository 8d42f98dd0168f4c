#include "check/cli/present.h"
#include "check/explain.h"
#include "check/finding.h"
#include "check/junit.h"
#include "check/save.h"

#include <inttypes.h>
#include <stdlib.h>

static int everywhere, keep_going;
static char *save_path, *junit_path;

static const struct poptOption options[] = {
    {"everywhere", 0, POPT_ARG_NONE, &everywhere, 0,
     "judge a --kernel or --command outside the dialect's domain too", NULL},
    {"keep-going", 0, POPT_ARG_NONE, &keep_going, 0,
     "go on after a finding, with the other types and layouts", NULL},
    {"save", 0, POPT_ARG_STRING, &save_path, 0,
     "add findings to this file, not to new ones in the current folder", "FILE"},
    {"junit", 0, POPT_ARG_STRING, &junit_path, 0, "write JUnit XML", "FILE"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, scope_options, 0, "Which cases:", NULL},
    POPT_TABLEEND};

typedef struct check_run {
    const invocation *given;
    scope scope;
    hunt hunt;
    json_t *findings;
    char *explanations[KIND_COUNT];
} check_run;

static void save_finding(FILE *out, const check_run *self, json_t *keys) {
    const invocation *given = self->given;
    saved_case saved;
    message error;
    if (!save_case(json_object_get(keys, "case"), save_path, &saved, &error)) {
        fprintf(stderr, "exactq: %s\n", error.text);
        return;
    }
    json_object_set_new(keys, "saved", cli_json_text(saved.path));
    fprintf(out, EXPLAIN_LABEL "%s\n" EXPLAIN_LABEL, "saved to", saved.path, "replay with");
    if (given->command)
        print_replay_command(out, &saved, "--command", given->command);
    else if (given->kernel)
        print_replay_command(out, &saved, "--kernel", given->kernel);
    else
        print_replay_command(out, &saved, "--target", self->hunt.judged->name);
}

static void report_finding(check_run *self, trial *finding) {
    const size_t kind = kind_of(&finding->call);
    char name[KIND_NAME_SIZE];
    kind_name(finding->call.op, kind, name);
    size_t length = 0;
    FILE *text = open_memstream(&self->explanations[kind], &length);
    if (!text)
        exit(cli_fail("out of memory"));
    fprintf(text, "%s in case %zu: %s %s\n", finding_kind(finding), self->hunt.supply.total.judged,
            ref_op_name(finding->call.op), name);
    json_t *keys = present_finding(text, self->hunt.judged, &self->scope, finding);
    save_finding(text, self, keys);
    json_object_set_new(keys, "explanation",
                        cli_json_text(fflush(text) ? "" : self->explanations[kind]));
    fclose(text);
    json_array_append_new(self->findings, keys);
    if (!self->given->json)
        printf("%s\n", self->explanations[kind]);
    fflush(stdout);
}

/* A target that has answered before may break because of the case, so that is kept. */
static void keep_last_case(const check_run *self, const trial *last, message *error) {
    const size_t answered = self->hunt.supply.total.judged;
    if (last->outcome != OUTCOME_BROKEN || answered == 0)
        return;
    json_t *item = case_to_json(&(test_case){.call = last->call});
    const message cause = *error;
    saved_case saved;
    message ignored;
    if (save_case(item, save_path, &saved, &ignored))
        message_set(error, "case %zu, saved to %s: %s", answered + 1, saved.path, cause.text);
    json_decref(item);
}

/* False, with the cause, if the hunt broke off. */
static bool hunt_and_report(check_run *self, message *error) {
    hunt_result result;
    do {
        trial finding;
        result = hunt_next(&self->hunt, &finding, error);
        if (result == HUNT_FOUND)
            report_finding(self, &finding);
        else if (result == HUNT_BROKEN)
            keep_last_case(self, &finding, error);
        trial_free(&finding);
    } while (result == HUNT_FOUND && keep_going);
    return result != HUNT_BROKEN;
}

static void print_summary(const check_run *self) {
    const supply *cases = &self->hunt.supply;
    const generator_options *made = &cases->options;
    const size_t failed = json_array_size(self->findings);
    printf("%s: %s", failed ? "FAILED" : "passed", ref_op_name(made->op));
    if (made->op != REF_MIN_MAX)
        printf(", dialect %s", ref_dialect_name(made->dialect));
    printf(", on %s%s\n", self->hunt.judged->name,
           self->hunt.judged->emulated ? " (emulated)" : "");
    printf("cases: %zu agree, %zu differ, %zu skipped (seed %" PRIu64 ", %s the domain)\n",
           cases->total.judged - failed, failed, cases->total.skipped, self->scope.seed,
           made->inside_domain ? "inside" : "also outside");
    if (cases->total.skipped)
        printf("the last skip: %s\n", cases->last_skip.text);
}

static void print_json_summary(const check_run *self) {
    const case_counts total = self->hunt.supply.total;
    json_t *summary =
        json_pack("{s:I,s:I,s:I,s:b,s:b}", "cases", (json_int_t)total.judged, "skipped",
                  (json_int_t)total.skipped, "seed", (json_int_t)self->scope.seed, "inside_domain",
                  self->scope.options.inside_domain, "emulated", self->hunt.judged->emulated);
    if (json_array_size(self->findings))
        json_object_update(summary, json_array_get(self->findings, 0));
    if (keep_going)
        json_object_set(summary, "findings", self->findings);
    json_write_line(stdout, summary);
}

static int check(check_run *self) {
    message trouble;
    message error;
    const bool completed = hunt_and_report(self, &trouble);
    const bool found = json_array_size(self->findings) > 0;
    const bool written = !junit_path || junit_write(junit_path, &self->hunt, self->explanations,
                                                    completed ? NULL : trouble.text, &error);
    if (!completed && !found)
        return cli_fail("%s", trouble.text);
    if (!written)
        return cli_fail("%s", error.text);
    if (!completed)
        fprintf(stderr, "exactq: stopped early: %s\n", trouble.text);
    if (self->given->json)
        print_json_summary(self);
    else
        print_summary(self);
    return found ? EXIT_MISMATCH : EXIT_AGREE;
}

static int run(const invocation *given) {
    check_run self = {.given = given};
    ref_op op;
    message error;
    if (!cli_op_with_dialect(given, &op, &error))
        return cli_fail("%s", error.text);
    target *judged = open_in_scope(given, op, &self.scope, &error);
    if (!judged)
        return cli_fail("%s", error.text);
    self.scope.options.inside_domain = judged->third_party && !everywhere;
    self.hunt = (hunt){.judged = judged,
                       .cases = self.scope.cases,
                       .supply = {.options = self.scope.options, .random = {self.scope.seed}}};
    self.findings = json_array();
    const int status = check(&self);
    json_decref(self.findings);
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        free(self.explanations[kind]);
    target_close(judged);
    return status;
}

const command check_command = {
    .name = "check",
    .summary = "Compare a kernel with the reference, and shrink and explain a mismatch",
    .arguments = "OP --dialect D",
    .details =
        "Cases aim at ties, limits, tails and axes. --in and --out narrow the types, and flags\n"
        "such as --scale fix a parameter. Someone else's kernel is judged only where the\n"
        "dialect's upstream promises a result, unless --everywhere is given.",
    .example =
        "exactq check quantize --dialect onnx --kernel ./my_kernel.so\n"
        "exactq check requantize --dialect tflite --in i32 --command 'python3 my_runtime.py'",
    .min_arguments = 1,
    .max_arguments = 1,
    .takes = TAKES_JSON | TAKES_TARGET | TAKES_DIALECT | TAKES_FIELDS,
    .options = options,
    .run = run};

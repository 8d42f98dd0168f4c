#include "check/explain.h"
#include "check/finding.h"
#include "check/outside.h"
#include "check/save.h"
#include "check/search.h"
#include "cli/judge.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int everywhere, inside_only, keep_going;
static char *save_path, *junit_path;
static bool has_started;

static const struct poptOption options[] = {
    {"everywhere", 0, POPT_ARG_NONE, &everywhere, 0,
     "judge a --kernel or --command outside the dialect's domain too", NULL},
    {"inside-only", 0, POPT_ARG_NONE, &inside_only, 0,
     "send no case outside the domain, even to look for crashes", NULL},
    {"keep-going", 0, POPT_ARG_NONE, &keep_going, 0,
     "go on after a finding, with the other types and layouts", NULL},
    {"save", 0, POPT_ARG_STRING, &save_path, 0,
     "add findings to this file, not to new ones in the current folder", "FILE"},
    {"junit", 0, POPT_ARG_STRING, &junit_path, 0, "write JUnit XML", "FILE"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, case_option_table, 0, "Which cases:", NULL},
    POPT_TABLEEND};

typedef struct check_run {
    const invocation *given;
    case_options wanted;
    search search;
    json_t *findings;
    json_t *outside; /* what a look outside the domain showed, or NULL */
} check_run;

static void save_finding(FILE *out, const check_run *self, const trial *finding, json_t *keys) {
    saved_case saved;
    message error;
    if (!save_trial_after(&self->search.earlier, finding, self->search.judged, save_path, &saved,
                          &error)) {
        fprintf(stderr, "exactq: %s\n", error.text);
        return;
    }
    json_object_set_new(keys, "saved", cli_json_text(saved.path));
    json_object_set_new(keys, "replay", cli_json_text(saved.replay));
    fprintf(out, EXPLAIN_LABEL "%s\n" EXPLAIN_LABEL "%s\n", "saved to", saved.path, "replay with",
            saved.replay);
    free(saved.replay);
}

static void report_finding(check_run *self, trial *finding) {
    const size_t kind = kind_of(&finding->call);
    char **explanation = &self->search.explanations[kind];
    size_t length = 0;
    FILE *text = open_memstream(explanation, &length);
    if (!text)
        out_of_memory();
    fprintf(text, "%s in case %zu: %s %s\n", finding_kind(finding),
            self->search.source.total.judged, ref_op_name(finding->call.op), kind_name(kind).text);
    json_t *keys =
        present_finding(text, self->search.judged, &self->wanted, finding, &self->search.earlier);
    save_finding(text, self, finding, keys);
    json_object_set_new(keys, "explanation", cli_json_text(fflush(text) ? "" : *explanation));
    fclose(text);
    json_array_append_new(self->findings, keys);
    if (!self->given->json)
        printf("%s\n", *explanation);
    fflush(stdout);
}

/* A target that has answered before may break because of the case, so that is kept. */
static void keep_last_case(const check_run *self, const trial *last, message *error) {
    const size_t answered = self->search.source.total.judged;
    if (last->outcome != OUTCOME_BROKEN || answered == 0)
        return;
    saved_case saved;
    if (save_trial_after(&(call_history){0}, last, self->search.judged, save_path, &saved,
                         &(message){0}))
        message_set(error, "case %zu, saved to %s: %s", answered + 1, saved.path, error->text);
    free(saved.replay);
}

/* False, with the cause, if the search broke off. */
static bool search_and_report(check_run *self, message *error) {
    search_result result;
    do {
        trial finding;
        result = search_next(&self->search, &finding, error);
        if (result == SEARCH_FOUND)
            report_finding(self, &finding);
        else if (result == SEARCH_BROKEN)
            keep_last_case(self, &finding, error);
        trial_free(&finding);
    } while (result == SEARCH_FOUND && keep_going);
    return result != SEARCH_BROKEN;
}

static void print_summary(const check_run *self) {
    const case_source *cases = &self->search.source;
    const generator_options *made = &cases->options;
    const size_t failed = json_array_size(self->findings);
    printf("%s: %s", failed ? "FAILED" : "passed", ref_op_name(made->op));
    if (made->variant->dialect)
        printf(", dialect %s", made->variant->dialect);
    printf(", on %s%s\n", self->search.judged->name,
           self->search.judged->emulated ? " (emulated)" : "");
    printf("cases: %zu agree, %zu differ, %zu skipped (seed %" PRIu64 ", %s the domain)\n",
           cases->total.judged - failed, failed, cases->total.skipped, self->wanted.seed,
           made->inside_domain ? "inside" : "also outside");
    if (cases->total.skipped)
        printf("the last skip: %s\n", cases->last_skip.text);
    if (cases->lengths.longer_skipped)
        printf("no tensor of more than %zu elements was judged\n", cases->lengths.longest);
    print_outside_domain(stdout, self->outside);
}

static void print_json_summary(const check_run *self) {
    const case_counts total = self->search.source.total;
    json_t *summary =
        json_pack("{s:I,s:I,s:I,s:b,s:b}", "cases", (json_int_t)total.judged, "skipped",
                  (json_int_t)total.skipped, "seed", (json_int_t)self->wanted.seed, "inside_domain",
                  self->wanted.options.inside_domain, "emulated", self->search.judged->emulated);
    if (json_array_size(self->findings))
        json_object_update(summary, json_array_get(self->findings, 0));
    if (self->outside)
        json_object_set(summary, "outside_domain", self->outside);
    if (keep_going)
        json_object_set(summary, "findings", self->findings);
    json_write_line(stdout, summary);
}

static int check(check_run *self) {
    message trouble, error;
    const bool completed = search_and_report(self, &trouble);
    const bool found = json_array_size(self->findings) > 0;
    const bool written = !junit_path || junit_write(junit_path, &self->search,
                                                    completed ? NULL : trouble.text, &error);
    if (!completed && !found)
        return cli_fail("%s", trouble.text);
    if (!written)
        return cli_fail("%s", error.text);
    if (!completed)
        fprintf(stderr, "exactq: stopped early: %s\n", trouble.text);
    if (!found && self->wanted.options.inside_domain && !inside_only)
        self->outside = look_outside_domain(&self->search);
    if (self->given->json)
        print_json_summary(self);
    else
        print_summary(self);
    return found ? EXIT_MISMATCH : EXIT_AGREE;
}

static int refuse(const char *why) {
    if (junit_path)
        junit_write(junit_path, &(search){0}, why, &(message){0});
    return cli_fail("%s", why);
}

/* The last run's report must not outlive a run that is killed, or that never starts. */
static bool replace_old_report(message *error) {
    struct stat status;
    return output_declare("--junit", junit_path, error) &&
           (!junit_path || stat(junit_path, &status) != 0 || !S_ISREG(status.st_mode) ||
            strncmp(junit_path, "/dev/", 5) == 0 ||
            junit_write(junit_path, &(search){0}, "the run did not finish", error));
}

/* The flags were not all understood, so any word but the report's own name may be an input. */
static void after_refusal(const invocation *given) {
    message ignored;
    if (has_started)
        return;
    for (const char *const *word = given->words; *word; word++) {
        const char *equals = **word == '-' ? strchr(*word, '=') : NULL;
        if (strcmp(*word, "--junit") == 0 && word[1])
            word++;
        else if (strncmp(*word, "--junit=", strlen("--junit=")) != 0)
            input_declare(equals ? equals + 1 : *word, &ignored);
    }
    replace_old_report(&ignored);
}

static int run(const invocation *given) {
    has_started = true;
    check_run self = {.given = given};
    message error, unsaved;
    const bool can_save = output_declare("--save", save_path, &unsaved);
    if (!replace_old_report(&error))
        return cli_fail("%s", error.text);
    if (!can_save)
        return refuse(unsaved.text);
    if (everywhere && inside_only)
        return refuse("give only one of --everywhere and --inside-only");
    generator_options *made = &self.wanted.options;
    if (!cli_op_with_dialect(given, &made->op, &made->variant, &error))
        return refuse(error.text);
    target *judged = open_with_case_options(given, &self.wanted, &error);
    if (!judged)
        return refuse(error.text);
    made->inside_domain = judged->third_party && !everywhere;
    self.search = (search){.judged = judged,
                           .cases = self.wanted.cases,
                           .stretcher = {.is_for_command = given->command != NULL},
                           .source = {.options = *made, .random = {self.wanted.seed}}};
    self.findings = json_array();
    const int status = check(&self);
    json_decref(self.findings);
    json_decref(self.outside);
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        free(self.search.explanations[kind]);
    history_clear(&self.search.earlier);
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
        "dialect's upstream promises a result, unless --everywhere is given. Outside that\n"
        "domain, crashes and answers that vary by position are listed, but do not fail the check.",
    .example =
        "exactq check quantize --dialect onnx --kernel ./my_kernel.so\n"
        "exactq check requantize --dialect tflite --in i32 --command 'python3 my_runtime.py'",
    .min_arguments = 1,
    .max_arguments = 1,
    .takes = TAKES_JSON | TAKES_TARGET | TAKES_DIALECT | TAKES_FIELDS,
    .options = options,
    .run = run,
    .after_refusal = after_refusal};

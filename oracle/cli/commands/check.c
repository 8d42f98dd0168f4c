#include "check/explain.h"
#include "check/finding.h"
#include "check/outside.h"
#include "check/save.h"
#include "check/search.h"
#include "cli/judge.h"
#include "cli/source_options.h"
#include "known/known.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int everywhere, inside_only, keep_going, accept_new;
static char *known_path, *save_path, *junit_path;
static bool has_started;

static const struct poptOption options[] = {
    {"everywhere", 0, POPT_ARG_NONE, &everywhere, 0,
     "judge your own kernel outside the dialect's domain too", NULL},
    {"inside-only", 0, POPT_ARG_NONE, &inside_only, 0,
     "send no case outside the domain, even to look for crashes", NULL},
    {"keep-going", 0, POPT_ARG_NONE, &keep_going, 0,
     "go on after a finding, with the other types and layouts", NULL},
    {"known", 0, POPT_ARG_STRING, &known_path, 0,
     "excuse the findings in this file, and fail if one of them no longer shows", "FILE"},
    {"accept", 0, POPT_ARG_NONE, &accept_new, 0,
     "add the first finding to the --known file, or each one with --keep-going", NULL},
    {"save", 0, POPT_ARG_STRING, &save_path, 0,
     "add findings to this file, not to new ones in the current folder", "FILE"},
    {"junit", 0, POPT_ARG_STRING, &junit_path, 0, "write JUnit XML", "FILE"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, case_option_table, 0, "Which cases:", NULL},
    POPT_TABLEEND};

typedef struct check_run {
    const invocation *given;
    case_options wanted;
    search search;
    known_findings known;
    json_t *findings, *accepted, *stale;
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

/* Each entry excuses less than the one before, so a few of them mean that accepting will not end.
 */
enum { MOST_ACCEPTED = 40 };

static bool accept_finding(FILE *out, check_run *self, const trial *finding) {
    if (!accept_new || json_array_size(self->accepted) >= (keep_going ? MOST_ACCEPTED : 1))
        return false;
    message why = {"it comes and goes, or needs earlier calls"};
    if (!self->search.earlier.is_flaky && !self->search.earlier.count &&
        known_accept(&self->known, &self->wanted.options, finding, out, &why))
        return true;
    fprintf(out, EXPLAIN_LABEL "%s\n", "not accepted", why.text);
    return false;
}

static void clear_search(search *done) {
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        free(done->explanations[kind]);
    history_clear(&done->earlier);
}

static void start_search(check_run *self, target *judged) {
    clear_search(&self->search);
    self->known.excused_values = self->known.excused_calls = 0;
    self->search =
        (search){.judged = judged,
                 .cases = self->wanted.cases,
                 .stretcher = {.is_for_command = self->given->command != NULL},
                 .source = {.options = self->wanted.options, .random = {self->wanted.seed}}};
}

/* Returns whether the finding was accepted. */
static bool report_finding(check_run *self, trial *finding) {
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
    const bool is_accepted = accept_finding(text, self, finding);
    if (!is_accepted)
        save_finding(text, self, finding, keys);
    json_object_set_new(keys, "explanation", cli_json_text(fflush(text) ? "" : *explanation));
    fclose(text);
    json_array_append_new(is_accepted ? self->accepted : self->findings, keys);
    if (!self->given->json)
        printf("%s\n", *explanation);
    fflush(stdout);
    return is_accepted;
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

/* False, with the cause, if the search broke off. After a finding is accepted the search starts
 * again, so that it sends what the next run will. */
static bool search_and_report(check_run *self, message *error) {
    search_result result;
    bool is_accepted = false;
    do {
        trial finding;
        result = search_next(&self->search, &finding, error);
        is_accepted = result == SEARCH_FOUND && report_finding(self, &finding);
        if (result == SEARCH_BROKEN)
            keep_last_case(self, &finding, error);
        trial_free(&finding);
        if (is_accepted) {
            json_array_clear(self->findings); /* they will be found again */
            start_search(self, self->search.judged);
        }
    } while (is_accepted || (result == SEARCH_FOUND && keep_going));
    return result != SEARCH_BROKEN;
}

/* Lists the stale entries by their lines, and returns the same as text. */
static message list_stale(check_run *self) {
    message text = {""};
    for (size_t i = 0; i < self->known.count; i++) {
        const known_finding *entry = &self->known.items[i];
        if (!entry->is_stale)
            continue;
        json_array_append_new(self->stale, json_integer((json_int_t)entry->line));
        message_set(&text, "%s%s:%zu: stale: its case no longer shows this finding; delete it\n",
                    text.text, known_path, entry->line);
    }
    return text;
}

static bool has_failed(const check_run *self) {
    return json_array_size(self->findings) + json_array_size(self->stale) > 0;
}

static void print_summary(const check_run *self) {
    const case_source *cases = &self->search.source;
    const generator_options *made = &cases->options;
    const size_t failed = json_array_size(self->findings);
    printf("%s%s: %s", self->search.stale.text, has_failed(self) ? "FAILED" : "passed",
           ref_op_name(made->op));
    if (made->variant->dialect)
        printf(", dialect %s", made->variant->dialect);
    printf(", on %s%s\n", self->search.judged->name,
           self->search.judged->emulated ? " (emulated)" : "");
    printf("cases: %zu agree, %zu differ, %zu skipped (seed %" PRIu64 ", %s the domain)\n",
           cases->total.judged - failed, failed, cases->total.skipped, self->wanted.seed,
           made->inside_domain ? "inside" : "also outside");
    print_vector_lengths(stdout, self->search.judged);
    if (known_path)
        printf("known findings: %zu, which excused %zu wrong values and %zu failed calls\n",
               self->known.count - json_array_size(self->stale), self->known.excused_values,
               self->known.excused_calls);
    if (cases->total.skipped)
        printf("the last skip: %s\n", cases->last_skip.text);
    if (cases->lengths.longer_skipped)
        printf("no tensor of more than %zu elements was judged\n", cases->lengths.longest);
    print_outside_domain(stdout, self->outside);
}

static void print_json_summary(const check_run *self) {
    const case_counts total = self->search.source.total;
    json_t *summary = json_pack("{s:I,s:I,s:I,s:b}", "cases", (json_int_t)total.judged, "skipped",
                                (json_int_t)total.skipped, "seed", (json_int_t)self->wanted.seed,
                                "inside_domain", self->wanted.options.inside_domain);
    add_target_keys(summary, self->search.judged);
    if (json_array_size(self->findings))
        json_object_update(summary, json_array_get(self->findings, 0));
    if (self->outside)
        json_object_set(summary, "outside_domain", self->outside);
    if (known_path)
        json_object_set_new(summary, "known",
                            json_pack("{s:I,s:I,s:I,s:O,s:O}", "entries",
                                      (json_int_t)self->known.count, "excused_values",
                                      (json_int_t)self->known.excused_values, "excused_calls",
                                      (json_int_t)self->known.excused_calls, "accepted",
                                      self->accepted, "stale", self->stale));
    if (keep_going)
        json_object_set(summary, "findings", self->findings);
    json_write_line(stdout, summary);
}

static int check(check_run *self) {
    message trouble, error;
    const bool completed = search_and_report(self, &trouble);
    self->search.stale = list_stale(self);
    const bool found = has_failed(self);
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
    if (accept_new && !known_path)
        return refuse("--accept: needs --known FILE, to add the finding to");
    generator_options *made = &self.wanted.options;
    if (!cli_op_with_dialect(given, &made->op, &made->variant, &error))
        return refuse(error.text);
    target *judged = open_with_case_options(given, &self.wanted, &error);
    if (!judged)
        return refuse(error.text);
    made->inside_domain = judged->third_party && !everywhere;
    self.findings = json_array();
    self.accepted = json_array();
    self.stale = json_array();
    const bool is_ready =
        !known_path || known_open(&self.known, known_path, accept_new, judged, made, &error);
    start_search(&self, known_path ? &self.known.base : judged);
    const int status = is_ready ? check(&self) : refuse(error.text);
    json_decref(self.findings);
    json_decref(self.accepted);
    json_decref(self.stale);
    json_decref(self.outside);
    clear_search(&self.search);
    known_free(&self.known);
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
        "exactq check quantize --dialect onnx --source kernel.c --source adapter.c --target neon\n"
        "exactq check requantize --dialect tflite --in i32 --command 'python3 my_runtime.py'",
    .min_arguments = 1,
    .max_arguments = 1,
    .takes = TAKES_JSON | TAKES_TARGET | TAKES_DIALECT | TAKES_FIELDS,
    .options = options,
    .run = run,
    .after_refusal = after_refusal};

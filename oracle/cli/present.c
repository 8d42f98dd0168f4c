#include "check/diagnosis.h"
#include "check/explain.h"
#include "check/finding.h"
#include "check/save.h"
#include "cli/judge.h"

#include <errno.h>
#include <string.h>

enum { MOST_ELEMENTS_PRINTED = 64 };

static void print_json(FILE *out, const char *label, json_t *value) {
    fprintf(out, EXPLAIN_LABEL, label);
    json_write_line(out, json_incref(value));
}

json_t *present_finding(FILE *out, target *judged, const case_options *within, trial *finding,
                        call_history *earlier) {
    const size_t size_before = data_size(&finding->call);
    const double seconds = within->shrink_seconds;
    call_history none = {0};
    message causes = {""};
    const bool finished =
        earlier ? isolate_and_diagnose(earlier, judged, &within->options, finding, seconds, &causes)
                : history_isolate(&none, judged, &within->options, finding, seconds);
    const size_t size = data_size(&finding->call);
    if (size < size_before || !finished)
        fprintf(out, EXPLAIN_LABEL "from %zu elements to %zu%s\n", "shrunk", size_before, size,
                finished ? "" : ", until time ran out or the target broke");
    finding_explain(out, judged, &within->options, finding, earlier ? earlier : &none, &causes);

    json_t *item = trial_to_json(finding);
    json_t *got = finding->outcome == OUTCOME_ANSWERED
                      ? result_to_json(&finding->call, &finding->actual)
                      : json_pack("{s:o}", "error", cli_json_text(finding->why.text));
    if (size <= MOST_ELEMENTS_PRINTED ||
        size == ref_block_format_of(finding->call.format)->length) {
        print_json(out, "case", item);
        print_json(out, "got", got);
    }
    return json_pack("{s:o,s:o}", "case", item, "got", got);
}

void present_nearest(FILE *out, target *judged, candidates list, const candidate *nearest,
                     case_options within, json_t *summary) {
    within.options.variant = nearest->variant;
    print_scores(out, list);
    fprintf(out, "nearest: %s, which differs here:\n", within.options.variant->dialect);
    json_object_set_new(summary, "nearest", json_string(within.options.variant->dialect));
    trial finding = trial_run(judged, call_copy(&nearest->counterexample), NULL);
    if (trial_is_finding(&finding))
        json_object_update_new(summary, present_finding(out, judged, &within, &finding, NULL));
    else
        fputs("  The target gave another answer when it was asked again.\n", out);
    trial_free(&finding);
}

void print_names(FILE *out, const char *before, const json_t *names) {
    fputs(before, out);
    for (size_t i = 0; i < json_array_size(names); i++)
        fprintf(out, "%s%s", i ? ", " : "", json_string_value(json_array_get(names, i)));
    fputs(json_array_size(names) ? "\n" : "none\n", out);
}

static json_t *names_of_matches(candidates list) {
    json_t *names = json_array();
    for (const candidate *c = list.begin; c < list.end; c++)
        if (is_match(c))
            json_array_append_new(names, json_string(c->variant->dialect));
    return names;
}

/* The user's own command line, as a check against the recipe. */
static void print_check_command(FILE *out, const invocation *given, ref_op op, const char *recipe) {
    const bool has_files = given->argument_count > 1;
    fputs(has_files ? "To check the kernel against it, add --source or --command to:\n  "
                    : "To check the kernel against it:\n  ",
          out);
    print_shell_word(out, program_invocation_name);
    fputs(" check", out);
    if (has_files)
        fprintf(out, " %s", ref_op_name(op));
    for (const char *const *word = given->words; !has_files && *word; word++) {
        if (strcmp(*word, "--dialect") == 0 && word[1]) {
            word++;
        } else if (strncmp(*word, "--dialect=", strlen("--dialect=")) != 0 &&
                   strcmp(*word, "--json") != 0) {
            fputc(' ', out);
            print_shell_word(out, *word);
        }
    }
    fprintf(out, " --dialect %s\n", recipe);
}

static void print_recipes(FILE *out, const invocation *given, ref_op op, candidates recipes) {
    const candidate *first = NULL;
    size_t count = 0;
    for (const candidate *c = recipes.begin; c < recipes.end; c++)
        if (is_match(c) && count++ == 0)
            first = c;
    if (!first)
        return;
    fprintf(out, "No named dialect fits, but this recipe gives every answer: %s\n",
            first->variant->dialect);
    for (ref_step which = 0; which < REF_STEP_COUNT; which++) {
        const ref_step_info *info = ref_step_of(op, which);
        if (info->name)
            fprintf(out, "  It %s.\n",
                    info->choices[ref_recipe_choices(first->variant)[which]].meaning);
    }
    if (count > 1)
        fprintf(out, "These answers do not tell it from %zu more, which --json lists.\n",
                count - 1);
    print_check_command(out, given, op, first->variant->dialect);
}

json_t *present_matches(FILE *out, const invocation *given, ref_op op, candidates list) {
    json_t *named = names_of_matches(named_among(list));
    print_names(out, "matches: ", named);
    if (json_array_size(named) == 0)
        print_recipes(out, given, op, recipes_among(list));
    return json_pack("{s:o,s:o}", "matches", named, "recipes",
                     names_of_matches(recipes_among(list)));
}

void print_scores(FILE *out, candidates list) {
    fprintf(out, "  %-16s%10s%10s\n", "dialect", "compared", "differ");
    for (const candidate *c = list.begin; c < list.end; c++)
        if (c->compared && !is_recipe(c))
            fprintf(out, "  %-16s%10zu%10zu\n", c->variant->dialect, c->compared, c->wrong);
}

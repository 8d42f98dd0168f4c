#include "check/explain.h"
#include "check/finding.h"
#include "check/save.h"
#include "cli/judge.h"

enum { MOST_ELEMENTS_PRINTED = 64 };

static void print_json(FILE *out, const char *label, json_t *value) {
    fprintf(out, EXPLAIN_LABEL, label);
    json_write_line(out, json_incref(value));
}

json_t *present_finding(FILE *out, target *judged, const case_options *within, trial *finding,
                        call_history *earlier) {
    const size_t size_before = finding->call.x.count;
    const bool finished =
        history_isolate(earlier, judged, &within->options, finding, within->shrink_seconds);
    const size_t size = finding->call.x.count;
    if (size < size_before || !finished)
        fprintf(out, EXPLAIN_LABEL "from %zu elements to %zu%s\n", "shrunk", size_before, size,
                finished ? "" : ", until time ran out or the target broke");
    finding_explain(out, judged, &within->options, finding, earlier);

    json_t *item = trial_to_json(finding);
    json_t *got = finding->outcome == OUTCOME_ANSWERED
                      ? result_to_json(&finding->call, &finding->actual)
                      : json_pack("{s:o}", "error", cli_json_text(finding->why.text));
    if (size <= MOST_ELEMENTS_PRINTED) {
        print_json(out, "case", item);
        print_json(out, "got", got);
    }
    return json_pack("{s:o,s:o}", "case", item, "got", got);
}

void print_names(FILE *out, const char *before, const json_t *names) {
    fputs(before, out);
    for (size_t i = 0; i < json_array_size(names); i++)
        fprintf(out, "%s%s", i ? ", " : "", json_string_value(json_array_get(names, i)));
    fputs(json_array_size(names) ? "\n" : "none\n", out);
}

json_t *present_matches(FILE *out, candidates list) {
    json_t *names = json_array();
    for (const candidate *c = list.begin; c < list.end; c++)
        if (is_match(c))
            json_array_append_new(names, json_string(c->variant->dialect));
    print_names(out, "matches: ", names);
    return names;
}

void print_scores(FILE *out, candidates list) {
    fprintf(out, "  %-16s%10s%10s\n", "dialect", "compared", "differ");
    for (const candidate *c = list.begin; c < list.end; c++)
        if (c->compared)
            fprintf(out, "  %-16s%10zu%10zu\n", c->variant->dialect, c->compared, c->wrong);
}

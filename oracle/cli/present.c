#include "cli/present.h"

#include "check/explain.h"
#include "check/finding.h"
#include "check/quantities.h"
#include "check/save.h"

enum { MOST_ELEMENTS_PRINTED = 64 };

static void print_json(FILE *out, const char *label, json_t *value) {
    fprintf(out, EXPLAIN_LABEL, label);
    json_write_line(out, json_incref(value));
}

json_t *present_finding(FILE *out, target *judged, const case_options *within, trial *finding,
                        call_history *earlier) {
    const size_t size_before = quantity_length(&finding->call, QUANTITY_X);
    const bool finished =
        history_isolate(earlier, judged, &within->options, finding, within->shrink_seconds);
    const size_t size = quantity_length(&finding->call, QUANTITY_X);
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

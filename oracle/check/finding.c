#include "check/finding.h"

#include "check/explain.h"
#include "check/layers/layers.h"

/* Whole steps of up to 128 elements, then a tail of 3. */
enum { PROBE_COPIES = 131, MOST_RUNS_SHOWN = 6, MOST_CHANNELS_SHOWN = 4 };

const char *finding_kind(const trial *finding) {
    if (finding->outcome == OUTCOME_ANSWERED)
        return "wrong answer";
    return finding->outcome == OUTCOME_REFUSED ? "valid case refused" : "failed call";
}

static bool is_wrong(const trial *item, size_t index) {
    return !same_value(ref_get(&item->expected.y, index), ref_get(&item->actual.y, index));
}

/* Sends a per-tensor vector of copies of the wrong element, unless the options rule it out. */
static trial try_copies(target *judged, const generator_options *options, const trial *finding,
                        size_t count) {
    const ref_terms terms = ref_element_terms(&finding->call, trial_focus(finding));
    ref_call call = call_with_terms(&finding->call, &terms, count);
    for (size_t i = 0; i < count; i++)
        call_copy_element(&call, i, &finding->call, trial_focus(finding));
    return options_allow(options, &call) ? trial_run(judged, call, &finding->how)
                                         : (trial){.call = call, .outcome = OUTCOME_SKIPPED};
}

static void print_wrong_runs(FILE *out, const trial *copies) {
    const size_t count = copies->call.x.count;
    size_t runs = 0;
    for (size_t begin = 0; begin < count && runs <= MOST_RUNS_SHOWN; begin++) {
        if (!is_wrong(copies, begin))
            continue;
        size_t last = begin;
        while (last + 1 < count && is_wrong(copies, last + 1))
            last++;
        fputs(runs++ ? ", " : "", out);
        if (runs > MOST_RUNS_SHOWN)
            fputs("...", out);
        else if (last > begin)
            fprintf(out, "%zu..%zu", begin, last);
        else
            fprintf(out, "%zu", begin);
        begin = last;
    }
    if (runs == 1 && is_wrong(copies, count - 1))
        fputs(" (the tail)", out);
    else if (runs == 1 && is_wrong(copies, 0))
        fputs(" (the body, not the tail)", out);
}

/* Sends copies of the wrong element: enough for a body and a tail, and then as many as the case
 * has elements, for a fault that needs that length. */
static void explain_position(FILE *out, target *judged, const generator_options *options,
                             const trial *finding) {
    const size_t counts[] = {support_fit_length(&options->within, PROBE_COPIES),
                             finding->call.x.count};
    size_t all_wrong = 0, all_right = 0;
    bool is_mixed = false;
    for (size_t i = 0; i < 2 && !is_mixed; i++) {
        trial copies = try_copies(judged, options, finding, counts[i]);
        const size_t wrong = copies.difference.count;
        is_mixed = wrong > 0 && wrong < counts[i];
        if (is_mixed) {
            fprintf(out, EXPLAIN_LABEL "matters: %zu copies of this element are wrong only at ",
                    "position", counts[i]);
            print_wrong_runs(out, &copies);
            fputc('\n', out);
        } else if (copies.outcome == OUTCOME_ANSWERED) {
            *(wrong ? &all_wrong : &all_right) = counts[i];
        }
        trial_free(&copies);
    }
    if (is_mixed || !(all_wrong || all_right))
        return;
    fprintf(out, EXPLAIN_LABEL, "position");
    if (all_wrong && all_right)
        fprintf(out, "length matters: %zu copies of this element are wrong, %zu right\n", all_wrong,
                all_right);
    else if (all_wrong)
        fputs("does not matter: it is wrong in a long tensor too, everywhere\n", out);
    else
        fputs("matters: copies of this element are right per tensor, so the fault needs this "
              "layout or these neighbours\n",
              out);
}

static void explain_channel(FILE *out, const trial *finding) {
    const ref_call *call = &finding->call;
    const size_t focus = trial_focus(finding);
    size_t found = 0;
    for (size_t i = 0; i < ref_channel_count(call) && found <= MOST_CHANNELS_SHOWN; i++) {
        ref_terms terms = ref_channel_terms(call, i);
        terms.x = ref_get(&call->x, focus);
        if (!same_value(ref_y(call, &terms, NULL), ref_get(&finding->actual.y, focus)))
            continue;
        if (found++ == 0)
            fprintf(out, EXPLAIN_LABEL "the parameters of %s %zu", "other channels",
                    call->block ? "block" : "channel", i);
        else if (found <= MOST_CHANNELS_SHOWN)
            fprintf(out, ", %zu", i);
        else
            fputs(", ...", out);
    }
    if (found)
        fputs(" would give the actual value\n", out);
}

static void explain_modifiers(FILE *out, const modifiers *how) {
    const struct {
        bool used;
        const char *text;
    } ways[] = {{how->guard_before, "a guard page before the buffers"},
                {how->x_offset || how->y_offset, "unaligned buffers"},
                {how->x_row_padding || how->y_row_padding, "padded rows"},
                {how->in_place, "in place"},
                {how->one_call, "without a plan"},
                {how->splits[0] || how->splits[1] || how->splits[2], "split into ranges"},
                {how->rounding % 4 != 0, "a directed rounding mode"},
                {how->flush_to_zero, "flush to zero"},
                {how->traps, "traps unmasked"},
                {how->sticky_flags, "sticky flags set"}};
    size_t found = 0;
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        if (ways[i].used && found++ == 0)
            fprintf(out, EXPLAIN_LABEL "%s", "called with", ways[i].text);
        else if (ways[i].used)
            fprintf(out, ", %s", ways[i].text);
    }
    if (found)
        fputc('\n', out);
}

void explain_vector_lengths(FILE *out, const message *why) {
    if (*why->text)
        fprintf(out, EXPLAIN_LABEL "%s\n", "vector length", why->text);
}

void finding_explain(FILE *out, target *judged, const generator_options *options,
                     const trial *finding, const call_history *earlier, const message *causes) {
    if (finding->outcome != OUTCOME_ANSWERED)
        fprintf(out, EXPLAIN_LABEL "%s\n", "cause", finding->why.text);
    else
        explain_difference(out, &finding->call, &finding->expected, &finding->actual,
                           judged->third_party);
    if (finding->outcome == OUTCOME_ANSWERED)
        explain_vector_lengths(out, &finding->why);
    fputs(causes->text, out);
    if (earlier->is_flaky)
        fprintf(out,
                EXPLAIN_LABEL "not reliably: the same calls in a new process were answered well\n",
                "recurs");
    else if (earlier->count)
        fprintf(out,
                EXPLAIN_LABEL
                "only after earlier calls, so the kernel keeps state; the saved file has %zu\n",
                "recurs", earlier->count);
    else if (finding->outcome == OUTCOME_ANSWERED && ref_is_layer(finding->call.op))
        explain_stage(out, judged, options, finding);
    else if (finding->outcome == OUTCOME_ANSWERED && ref_is_elementwise(finding->call.op) &&
             !ref_depends_on_position(finding->call.variant) &&
             is_wrong(finding, trial_focus(finding))) {
        if (!*causes->text)
            explain_channel(out, finding);
        explain_position(out, judged, options, finding);
    }
    explain_modifiers(out, &finding->how);
}

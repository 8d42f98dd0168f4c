#include "check/diagnosis.h"

#include "check/case_source.h"
#include "check/explain.h"
#include "check/identify/candidates.h"
#include "check/slips.h"
#include "worker/stage.h"

#include <string.h>

/* Fresh calls are small. After the first ones, a draft is sent only if it separates hypotheses. */
enum { FRESH_CALLS = 200, FEWEST_FRESH_CALLS = 50, DRAFTS = 1500, FRESH_ELEMENTS = 140 };

/* A target that passes each call on, and holds the hypotheses to each answer. */
typedef struct diagnosis {
    target base;
    target *inner;
    ref_block_format format; /* of the finding: a kernel's other formats are other code */
    size_t answers;
    candidates theirs; /* the active ones fit the answers */
    candidates ours;   /* the same, for what the answers to the fresh calls should have been */
    bool slip_fits[SLIP_COUNT];
    bool leaves_fill; /* each wrong output has been what the worker put in the buffer before */
    bool saw_fill[2]; /* it has two fills, and `guard_before` picks one */
} diagnosis;

/* No other dialect or recipe says how a scale's type changes the division. */
static bool is_comparable(const ref_call *call) {
    return !call->scale_type && !call->precision;
}

static void refute(candidates list, const ref_call *call, const ref_result *given) {
    if (!is_comparable(call))
        return;
    judge_call(list, call, given);
    for (candidate *c = list.begin; c < list.end; c++)
        c->is_active &= !c->wrong;
}

static void look_for_fill(diagnosis *self, const ref_call *call, const modifiers *how,
                          const ref_result *given) {
    uint64_t fill = 0;
    memset(&fill, (uint8_t)(how->guard_before ? ~STAGE_FILL : STAGE_FILL), sizeof fill);
    const size_t period = sizeof fill * 8 / (size_t)ref_type_of(call->out)->bits;
    ref_result right = result_of(call);
    for (size_t i = 0; i < right.y.count && self->leaves_fill; i++) {
        if (same_value(ref_get(&right.y, i), ref_get(&given->y, i)))
            continue;
        self->leaves_fill = ref_load_bits(call->out, given->y.data, i) ==
                            ref_load_bits(call->out, &fill, i % period);
        self->saw_fill[how->guard_before] = true;
    }
    result_free(&right);
}

static void witness(diagnosis *self, const ref_call *call, const modifiers *how,
                    const ref_result *given) {
    if (call->format != self->format)
        return;
    self->answers++;
    refute(self->theirs, call, given);
    for (slip which = 0; which < SLIP_COUNT; which++)
        self->slip_fits[which] = self->slip_fits[which] && slip_gives(which, call, given);
    if (self->leaves_fill && !how->in_place)
        look_for_fill(self, call, how, given);
}

static outcome run_watched(target *base, const ref_call *call, const modifiers *how,
                           ref_result *result, message *why) {
    diagnosis *self = (diagnosis *)base;
    const outcome ending = target_run(self->inner, call, how, result, why);
    if (ending == OUTCOME_ANSWERED)
        witness(self, call, how, result);
    return ending;
}

static void restart_watched(target *base) {
    target *inner = ((diagnosis *)base)->inner;
    inner->restart(inner);
}

/* Whether any dialect, recipe or slip still fits. */
static bool any_formula_fits(const diagnosis *self) {
    bool fits = false;
    for (const candidate *c = self->theirs.begin; c < self->theirs.end; c++)
        fits |= c->is_active;
    for (slip which = 0; which < SLIP_COUNT; which++)
        fits |= self->slip_fits[which];
    return fits;
}

/* Keeps the hypotheses that account for a wrong value: the finding's, or one in a fresh call. The
 * others fit only because they apply to none. */
static void keep_explanations(diagnosis *self, const trial *finding) {
    const ref_call *call = &finding->call;
    const bool by_element = ref_is_elementwise(call->op);
    const size_t focus = trial_focus(finding);
    const bool is_wrong_value = !by_element || !same_value(ref_get(&finding->expected.y, focus),
                                                           ref_get(&finding->actual.y, focus));
    set_current_call(self->theirs, call);
    if (by_element) {
        const ref_terms terms = ref_element_terms(call, focus);
        set_current_element(self->theirs, &terms);
    }
    for (candidate *c = self->theirs.begin, *twin = self->ours.begin; c < self->theirs.end;
         c++, twin++) {
        const bool applies = c->takes && is_comparable(call) &&
                             (by_element ? c->has_output : ref_call_in_domain(&c->view));
        c->is_active &= is_wrong_value && (applies || twin->wrong);
    }
    for (slip which = 0; which < SLIP_COUNT; which++)
        self->slip_fits[which] = self->slip_fits[which] && is_wrong_value &&
                                 (!by_element || slip_output(which, call, focus, &(double){0}));
}

/* False if too few were answered to go by. */
static bool ask_afresh(diagnosis *self, const generator_options *options) {
    case_source cases = {.options = *options};
    support *within = &cases.options.within;
    if (!support_channel_count(within))
        support_shorten(within, FRESH_ELEMENTS + ref_block_format_of(self->format)->length - 1);
    within->formats = REF_BIT(self->format);
    ref_call call;
    message ignored;
    bool can_go_on = true;
    for (int i = 0; can_go_on && i < DRAFTS && any_formula_fits(self) &&
                    case_source_next(&cases, &call, &ignored);
         i++) {
        if (cases.total.judged >= FRESH_CALLS &&
            !(is_comparable(&call) && call_separates(self->theirs, &call))) {
            call_free(&call);
            continue;
        }
        trial asked = trial_run(&self->base, call, NULL);
        if (asked.outcome == OUTCOME_ANSWERED)
            refute(self->ours, &asked.call, &asked.expected);
        can_go_on = asked.outcome != OUTCOME_FAILED && case_source_count(&cases, &asked, &ignored);
        trial_free(&asked);
    }
    return cases.total.judged >= FEWEST_FRESH_CALLS;
}

static bool never_wrote(diagnosis *self, const trial *finding) {
    modifiers how = finding->how;
    how.in_place = false;
    for (int guard = 0; guard < 2 && self->leaves_fill; guard++) {
        how.guard_before = guard;
        trial again = trial_run(&self->base, call_copy(&finding->call), &how);
        trial_free(&again);
    }
    return self->leaves_fill && self->saw_fill[0] && self->saw_fill[1];
}

static const candidate *first_fitting(candidates list) {
    for (const candidate *c = list.begin; c < list.end; c++)
        if (c->is_active && c->compared)
            return c;
    return NULL;
}

static void add_line(message *lines, const char *label, const char *start, const char *rest) {
    message_set(lines, "%s" EXPLAIN_LABEL "%s%s\n", lines->text, label, start, rest);
}

static void count_rounding(void *count, const char *formula, const char *value) {
    (void)value;
    *(int *)count += strstr(formula, "= rup(") || strstr(formula, "= rha(");
}

/* How many steps of a fixed-point formula round to an integer. */
static int roundings_in(const trial *finding, const ref_variant *variant) {
    const ref_call view = call_in_dialect(&finding->call, variant);
    const ref_terms terms = ref_element_terms(&view, trial_focus(finding));
    int count = 0;
    ref_y(&view, &terms, &(ref_trace){count_rounding, &count});
    return count;
}

/* The steps in which the plainest recipe for the answers differs from that for the dialect. */
static void name_steps(const diagnosis *self, const trial *finding, message *lines) {
    const candidate *theirs = first_fitting(recipes_among(self->theirs));
    const candidate *ours = first_fitting(recipes_among(self->ours));
    const candidate *named = first_fitting(named_among(self->theirs));
    for (ref_step which = 0; theirs && which < REF_STEP_COUNT; which++) {
        const ref_step_info *info = ref_step_of(finding->call.op, which);
        const int choice = ref_recipe_choices(theirs->variant)[which];
        if (info->name && (!ours || choice != ref_recipe_choices(ours->variant)[which]))
            add_line(lines, "cause", "it ", info->choices[choice].meaning);
    }
    if (theirs || !named || !named->takes || !ref_is_elementwise(finding->call.op))
        return;
    const int made = roundings_in(finding, named->variant),
              wanted = roundings_in(finding, finding->call.variant);
    if (made == 2 && wanted < 2)
        add_line(lines, "cause", "it rounds twice: in the multiply, and again in the shift", "");
    if (made == 1 && wanted == 2)
        add_line(lines, "cause", "it rounds once, where the dialect rounds twice", "");
}

static void name_causes(diagnosis *self, const trial *finding, message *lines) {
    keep_explanations(self, finding);
    for (slip which = 0; which < SLIP_COUNT && !*lines->text; which++)
        if (self->slip_fits[which])
            add_line(lines, "cause", "it ", slip_meaning(which));
    if (!*lines->text)
        name_steps(self, finding, lines);
    message names = {""};
    for (const candidate *c = self->theirs.begin; c < named_among(self->theirs).end; c++)
        if (c->is_active)
            message_set(&names, "%s%s%s", names.text, *names.text ? ", " : "", c->variant->dialect);
    const candidate *recipe = first_fitting(recipes_among(self->theirs));
    if (*names.text)
        add_line(lines, "other dialects", names.text, "");
    else if (recipe)
        add_line(lines, "recipe", recipe->variant->dialect, "");
}

static void witness_the_past(diagnosis *self, const call_history *earlier, const trial *finding) {
    witness(self, &finding->call, &finding->how, &finding->actual);
    for (size_t i = 0; i < earlier->count; i++) {
        const test_case *item = &earlier->calls[i];
        if (!any_formula_fits(self))
            break;
        ref_result given = result_of(&item->call); /* it was answered rightly */
        witness(self, &item->call, &item->how, &given);
        result_free(&given);
    }
}

bool isolate_and_diagnose(call_history *earlier, target *judged, const generator_options *options,
                          trial *finding, double shrink_seconds, message *causes) {
    const ref_op op = finding->call.op;
    *causes = (message){""};
    if (finding->outcome != OUTCOME_ANSWERED || !ref_has_dialects(op))
        return history_isolate(earlier, judged, options, finding, shrink_seconds);
    const bool has_slips = ref_is_elementwise(op) || ref_is_layer(op);
    diagnosis self = {*judged,
                      judged,
                      finding->call.format,
                      .theirs = candidates_of(op),
                      .ours = candidates_of(op),
                      .leaves_fill = judged->third_party && !judged->ignores_how && has_slips};
    self.base.run = run_watched;
    self.base.restart = judged->restart ? restart_watched : NULL;
    for (slip which = 0; which < SLIP_COUNT; which++)
        self.slip_fits[which] = has_slips;
    for (candidate *c = self.theirs.begin; self.format && c < self.theirs.end; c++)
        c->is_active = ref_set_has(ref_formats_of(op, c->variant), self.format);
    witness_the_past(&self, earlier, finding);
    const bool finished = history_isolate(earlier, &self.base, options, finding, shrink_seconds);
    const bool is_steady = !earlier->is_flaky && !earlier->count;
    if (is_steady && never_wrote(&self, finding))
        add_line(causes, "cause", "it never wrote this output, which still holds the buffer's fill",
                 "");
    else if (is_steady && ask_afresh(&self, options))
        name_causes(&self, finding, causes);
    if (*causes->text)
        message_set(causes,
                    "%s" EXPLAIN_LABEL "this fits all %zu answers seen, wherever it applies\n",
                    causes->text, "evidence", self.answers);
    candidates_free(self.theirs);
    candidates_free(self.ours);
    return finished;
}

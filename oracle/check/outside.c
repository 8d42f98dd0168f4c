#include "check/outside.h"

#include "check/explain.h"

#include <math.h>

enum { ONE_IN = 20, FEWEST_CASES = 20, DRAFTS_PER_CASE = 12, DRAFT_ELEMENTS = 40 };

/* Whole steps of up to 128 elements, then a tail of 3. */
enum { COPIES = 131 };

/* A kernel that is sound inside the domain must pass quickly, whatever it does here. So a call gets
 * a second, or many times the usual, and the look ends once failures have cost a second. */
enum { PATIENCE_FACTOR = 20, MOST_FAILURES = 8 };

/* Each list gets one example of each. */
typedef enum input_class { INPUT_FINITE, INPUT_INFINITE, INPUT_NAN, INPUT_CLASS_COUNT } input_class;

typedef struct listing {
    json_t *items;
    bool has[INPUT_CLASS_COUNT];
} listing;

/* Replaces an element-wise call by copies of one of its elements that lies outside the domain. */
static bool spread_one_element(rng *random, const generator_options *options, ref_call *call) {
    size_t focus = 0, found = 0;
    for (size_t i = 0; i < call->x.count; i++) {
        const ref_terms terms = ref_element_terms(call, i);
        if (!ref_element_in_domain(call, &terms) && rng_below(random, ++found) == 0)
            focus = i;
    }
    if (!found)
        return false;
    const ref_terms terms = ref_element_terms(call, focus);
    const size_t most = options->within.max_elements;
    const size_t length = support_fit_length(&options->within, COPIES);
    ref_call copies = call_with_terms(call, &terms, most < length ? most : length);
    if (!options_allow(options, &copies)) {
        call_free(&copies);
        copies = call_copy(call);
    }
    for (size_t i = 0; i < copies.x.count; i++)
        call_copy_element(&copies, i, call, focus);
    call_free(call);
    *call = copies;
    return options_allow(options, call);
}

static message describe_input(const ref_call *call) {
    message text = {""};
    for (ref_field slot = ref_has_blocks(call->op) ? 0 : REF_X + 1; slot-- > 0;)
        if (call->slots[slot].count && (slot != REF_X || ref_is_elementwise(call->op)))
            message_set(&text, "%s%s%s %.9g", text.text, *text.text ? ", " : "",
                        ref_field_of(slot)->name,
                        isnan(ref_value(call, slot, 0)) ? NAN : ref_value(call, slot, 0));
    return *text.text ? text : kind_name(kind_of(call));
}

static void list(listing *self, const ref_call *call, const char *what) {
    input_class class = INPUT_FINITE;
    for (size_t i = 0; i < call->x.count && class != INPUT_NAN; i++)
        if (!isfinite(ref_get(&call->x, i)))
            class = isnan(ref_get(&call->x, i)) ? INPUT_NAN : INPUT_INFINITE;
    if (self->has[class])
        return;
    self->has[class] = true;
    json_array_append_new(self->items,
                          json_pack("{s:o*,s:o}", "what",
                                    json_sprintf("%s: %s", describe_input(call).text, what), "case",
                                    case_to_json(&(test_case){.call = *call})));
}

static void list_if_varying(listing *self, const trial *copies) {
    const ref_tensor *y = &copies->actual.y;
    size_t other = 1;
    while (other < y->count && same_value(ref_get(y, other), ref_get(y, 0)))
        other++;
    if (other >= y->count)
        return;
    message what;
    message_set(&what, "gives %.9g at element 0, but %.9g at element %zu of %zu", ref_get(y, 0),
                ref_get(y, other), other, y->count);
    list(self, &copies->call, what.text);
}

static double patience_after(const search *passed) {
    double seconds = 0;
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        seconds += passed->seconds[kind];
    return ceil(fmax(1, PATIENCE_FACTOR * seconds / (double)passed->source.total.judged));
}

/* A new process may be slow to start, so it first gets a call that it has answered before. */
static bool start_again(const search *passed) {
    if (passed->earlier.count == 0)
        return false;
    trial known = trial_run(passed->judged, call_copy(&passed->earlier.calls[0].call), NULL);
    const bool answered = known.outcome == OUTCOME_ANSWERED;
    trial_free(&known);
    return answered;
}

json_t *look_outside_domain(const search *passed) {
    const size_t judged = passed->source.total.judged;
    const size_t wanted = (size_t)fmax((double)judged / ONE_IN, fmin((double)judged, FEWEST_CASES));
    generator_options options = passed->source.options;
    options.inside_domain = false;
    support_exclude(&options.within, REF_LAYOUT);
    case_source drafts = passed->source;
    drafts.options = options;
    if (!support_channel_count(&options.within))
        support_shorten(&drafts.options.within,
                        ref_has_blocks(options.op) ? REF_LONGEST_BLOCK : DRAFT_ELEMENTS);
    listing crashes = {.items = json_array()}, varying = {.items = json_array()};
    size_t sent = 0, failures = 0;
    double lost_seconds = 0;
    ref_call call;
    for (size_t i = 0; i < DRAFTS_PER_CASE * wanted && sent < wanted && failures < MOST_FAILURES &&
                       lost_seconds < 1 && case_source_next(&drafts, &call, &(message){0});
         i++) {
        const bool by_element = ref_is_elementwise(call.op);
        if (!passed->source.kinds[kind_of(&call)].judged ||
            (by_element ? !spread_one_element(&drafts.random, &options, &call)
                        : ref_call_in_domain(&call))) {
            call_free(&call);
            continue;
        }
        const double start = seconds_now();
        passed->judged->patience = patience_after(passed);
        trial asked = trial_run(passed->judged, call, NULL);
        passed->judged->patience = 0;
        sent += asked.outcome != OUTCOME_SKIPPED;
        if (asked.outcome == OUTCOME_ANSWERED && by_element &&
            !ref_depends_on_position(options.variant))
            list_if_varying(&varying, &asked);
        if (asked.outcome == OUTCOME_FAILED || asked.outcome == OUTCOME_BROKEN) {
            list(&crashes, &asked.call, asked.why.text);
            failures =
                seconds_now() < start + 1 && start_again(passed) ? failures + 1 : MOST_FAILURES;
            lost_seconds += seconds_now() - start;
        }
        trial_free(&asked);
    }
    return json_pack("{s:I,s:o,s:o}", "cases", (json_int_t)sent, "crashes", crashes.items,
                     "varies_by_position", varying.items);
}

static void print_items(FILE *out, const char *label, const json_t *items) {
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *what = json_string_value(json_object_get(json_array_get(items, i), "what"));
        fprintf(out, EXPLAIN_LABEL "%s\n", label, what ? what : "");
    }
}

void print_outside_domain(FILE *out, const json_t *seen) {
    const json_t *crashes = json_object_get(seen, "crashes"),
                 *varying = json_object_get(seen, "varies_by_position");
    if (json_array_size(crashes) + json_array_size(varying) == 0)
        return;
    fprintf(out, "outside the domain, in %lld more cases that do not fail the check:\n",
            json_integer_value(json_object_get(seen, "cases")));
    print_items(out, "crash or error", crashes);
    print_items(out, "by position", varying);
}

#include "check/search.h"

/* After a finding, the kinds that are left may be none, or ones that the target hardly takes. The
 * search ends once it has wasted this many calls, and this many more for each that was judged. */
enum { WASTE_ALLOWED = 1000, WASTE_PER_CASE = 20 };

static bool is_worth_going_on(const search *self, case_counts before, size_t discarded) {
    const case_counts now = self->source.total;
    const size_t wasted = discarded + now.skipped - before.skipped;
    return now.judged < self->cases &&
           (before.judged == 0 ||
            wasted < WASTE_ALLOWED + WASTE_PER_CASE * (now.judged - before.judged));
}

/* `last` is the trial before this one, if there was one. */
static bool next_call(search *self, const trial *last, ref_call *call, message *error) {
    case_source *cases = &self->source;
    return (last && last->outcome == OUTCOME_ANSWERED &&
            stretch_next(&self->stretcher, &cases->random, &cases->options, &last->call, call)) ||
           case_source_next(cases, call, error);
}

search_result search_next(search *self, trial *finding, message *error) {
    const case_counts before = self->source.total;
    size_t discarded = 0;
    const trial *last = NULL;
    *finding = (trial){0};
    /* Shrinking the last finding made calls that the history does not hold. */
    history_clear(&self->earlier);
    if (before.judged && self->judged->restart)
        self->judged->restart(self->judged);
    while (is_worth_going_on(self, before, discarded)) {
        ref_call call;
        if (!next_call(self, last, &call, error))
            return SEARCH_BROKEN;
        if (self->has_finding[kind_of(&call)]) {
            call_free(&call);
            discarded++;
            last = NULL;
            continue;
        }
        const modifiers how = generate_modifiers(&self->source.random);
        trial_free(finding);
        const double start = seconds_now();
        *finding = trial_run(self->judged, call, &how);
        self->seconds[kind_of(&call)] += seconds_now() - start;
        last = finding;
        const bool can_go_on = case_source_count(&self->source, finding, error);
        if (trial_is_finding(finding)) {
            self->has_finding[kind_of(&call)] = true;
            return SEARCH_FOUND;
        }
        if (!can_go_on)
            return SEARCH_BROKEN;
        if (self->judged->restart && finding->outcome == OUTCOME_ANSWERED)
            history_add(&self->earlier, finding);
    }
    return before.judged || lengths_suffice(&self->source.lengths, error) ? SEARCH_ENDED
                                                                          : SEARCH_BROKEN;
}

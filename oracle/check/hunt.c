#include "check/hunt.h"

/* After a finding, the kinds that are left may be none, or ones that the target hardly takes. The
 * hunt ends once it has wasted this many calls, and this many more for each that was judged. */
enum { WASTE_ALLOWED = 1000, WASTE_PER_CASE = 20 };

static bool is_worth_going_on(const hunt *self, case_counts before, size_t discarded) {
    const case_counts now = self->supply.total;
    const size_t wasted = discarded + now.skipped - before.skipped;
    return now.judged < self->cases &&
           (before.judged == 0 ||
            wasted < WASTE_ALLOWED + WASTE_PER_CASE * (now.judged - before.judged));
}

/* `last` is the trial before this one, if there was one. */
static bool next_call(hunt *self, const trial *last, ref_call *call, message *error) {
    supply *cases = &self->supply;
    return (last && last->outcome == OUTCOME_ANSWERED &&
            stretch_next(&self->stretcher, &cases->random, &cases->options, &last->call, call)) ||
           supply_next(cases, call, error);
}

hunt_result hunt_next(hunt *self, trial *finding, message *error) {
    const case_counts before = self->supply.total;
    size_t discarded = 0;
    const trial *last = NULL;
    *finding = (trial){0};
    while (is_worth_going_on(self, before, discarded)) {
        ref_call call;
        if (!next_call(self, last, &call, error))
            return HUNT_BROKEN;
        if (self->has_finding[kind_of(&call)]) {
            call_free(&call);
            discarded++;
            last = NULL;
            continue;
        }
        const modifiers how = generate_modifiers(&self->supply.random);
        trial_free(finding);
        *finding = trial_run(self->judged, call, &how);
        last = finding;
        const bool can_go_on = supply_count(&self->supply, finding, error);
        if (trial_is_finding(finding)) {
            self->has_finding[kind_of(&call)] = true;
            return HUNT_FOUND;
        }
        if (!can_go_on)
            return HUNT_BROKEN;
    }
    return HUNT_ENDED;
}

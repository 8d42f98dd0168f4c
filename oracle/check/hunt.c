#include "check/hunt.h"

/* After this many calls in a row whose kind has its finding, no other kind is left. */
enum { MOST_DISCARDS = 2000 };

hunt_result hunt_next(hunt *self, trial *finding, message *error) {
    size_t discards = 0;
    while (self->supply.total.judged < self->cases && discards < MOST_DISCARDS) {
        ref_call call;
        if (!supply_next(&self->supply, &call, error))
            return HUNT_BROKEN;
        if (self->has_finding[kind_of(&call)]) {
            call_free(&call);
            discards++;
            continue;
        }
        const modifiers how = generate_modifiers(&self->supply.random);
        *finding = trial_run(self->judged, call, &how);
        if (finding->outcome != OUTCOME_SKIPPED)
            discards = 0;
        const bool can_go_on = supply_count(&self->supply, finding, error);
        if (trial_is_finding(finding)) {
            self->has_finding[kind_of(&call)] = true;
            return HUNT_FOUND;
        }
        trial_free(finding);
        if (!can_go_on)
            return HUNT_BROKEN;
    }
    return HUNT_ENDED;
}

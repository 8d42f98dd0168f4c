#include "check/history.h"

#include "check/shrink.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CALLS = 4096, REPEATS = 2 };

static void drop(call_history *self, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++)
        case_free(&self->calls[i]);
    self->count -= count;
    if (count)
        memmove(&self->calls[first], &self->calls[first + count],
                (self->count - first) * sizeof *self->calls);
}

void history_add(call_history *self, const trial *answered) {
    if (!self->calls)
        self->calls = allocate(MOST_CALLS, sizeof *self->calls);
    if (self->count == MOST_CALLS)
        drop(self, 1, MOST_CALLS / 4);
    self->calls[self->count++] =
        (test_case){.call = call_copy(&answered->call), .how = answered->how};
}

void history_clear(call_history *self) {
    drop(self, 0, self->count);
    free(self->calls);
    *self = (call_history){0};
}

/* Whether a new process that is first given the `latest` calls shows the finding every time. A
 * failed call is tried once, since each hang costs a whole timeout. */
static bool recurs(const call_history *self, size_t latest, target *judged, const trial *finding) {
    bool recurred = true;
    for (int round = 0; recurred && round < (finding->outcome == OUTCOME_FAILED ? 1 : REPEATS);
         round++) {
        judged->restart(judged);
        for (size_t i = self->count - latest; i < self->count; i++) {
            trial earlier = trial_run(judged, call_copy(&self->calls[i].call), &self->calls[i].how);
            trial_free(&earlier);
        }
        trial again = trial_run(judged, call_copy(&finding->call), &finding->how);
        recurred = trial_is_finding(&again);
        trial_free(&again);
    }
    return recurred;
}

/* The shrinker's calls share one process, so its result may rest on what the others left behind. */
static bool shrink_alone(const call_history *none, target *judged, const generator_options *options,
                         trial *finding, double seconds) {
    trial smaller = trial_copy(finding);
    const bool finished = shrink(judged, options, &smaller, seconds);
    const bool is_sound = recurs(none, 0, judged, &smaller);
    trial_free(is_sound ? finding : &smaller);
    if (is_sound)
        *finding = smaller;
    return finished;
}

void history_trim(call_history *self, target *judged, const trial *finding) {
    size_t latest = 0;
    while (!self->is_flaky && !recurs(self, latest, judged, finding)) {
        self->is_flaky = latest == self->count;
        latest = 4 * latest + 1 < self->count ? 4 * latest + 1 : self->count;
    }
    drop(self, 0, self->is_flaky ? self->count : self->count - latest);
}

bool history_isolate(call_history *self, target *judged, const generator_options *options,
                     trial *finding, double shrink_seconds) {
    if (!judged->restart)
        return shrink(judged, options, finding, shrink_seconds);
    history_trim(self, judged, finding);
    return self->is_flaky || self->count ||
           shrink_alone(self, judged, options, finding, shrink_seconds);
}

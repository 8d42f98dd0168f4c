#include "source/census.h"

#include "worker/sweep/sweep.h"

#include <sys/mman.h>

static census *seen; /* shared with forks */
static target unwatched;

static outcome run_watched(target *self, const ref_call *call, const modifiers *how,
                           ref_result *result, message *why) {
    const outcome ending = unwatched.run(self, call, how, result, why);
    if (ending == OUTCOME_SKIPPED) {
        seen->skipped++;
        return ending;
    }
    const uint32_t classes = classes_of(call);
    for (input_class which = 0; which < CLASS_COUNT; which++)
        seen->classes[which] += classes >> which & 1;
    const uint64_t length = call->x.count;
    seen->shortest = seen->calls == 0 || length < seen->shortest ? length : seen->shortest;
    seen->longest = length > seen->longest ? length : seen->longest;
    seen->remainders |= UINT64_C(1) << length % LONGEST_STEP;
    seen->calls++;
    return ending;
}

static outcome sweep_watched(target *self, const ref_call *call, const modifiers *how,
                             const sweep_request *request, tally *swept, message *why) {
    const uint64_t before = swept->inputs;
    const outcome ending = unwatched.sweep(self, call, how, request, swept, why);
    seen->swept += swept->inputs - before;
    return ending;
}

const census *census_so_far(void) {
    if (!seen)
        seen = mmap(NULL, sizeof *seen, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (seen == MAP_FAILED)
        out_of_memory();
    return seen;
}

void census_watch(target *watched) {
    (void)census_so_far();
    unwatched = *watched;
    watched->run = run_watched;
    watched->sweep = sweep_watched;
}

#include "check/trial.h"

trial trial_run(target *judged, ref_call call, const modifiers *how) {
    trial item = {.call = call, .how = how && !judged->ignores_how ? *how : (modifiers){0}};
    item.actual = result_allocate(&call);
    item.outcome = target_run(judged, &call, &item.how, &item.actual, &item.why);
    if (item.outcome != OUTCOME_SKIPPED)
        item.expected = result_of(&call);
    if (item.outcome == OUTCOME_ANSWERED)
        item.difference = result_judge(&call, &item.expected, &item.actual, judged->third_party);
    return item;
}

trial trial_copy(const trial *item) {
    trial copy = *item;
    copy.call = call_copy(&item->call);
    copy.expected = result_copy(&item->expected);
    copy.actual = result_copy(&item->actual);
    return copy;
}

void trial_free(trial *item) {
    result_free(&item->expected);
    result_free(&item->actual);
    call_free(&item->call);
}

bool trial_is_finding(const trial *item) {
    return item->difference.count > 0 || item->outcome == OUTCOME_FAILED ||
           item->outcome == OUTCOME_REFUSED;
}

size_t trial_focus(const trial *item) {
    if (item->difference.count && item->difference.field == REF_Y)
        return item->difference.index;
    const size_t count =
        ref_is_layer(item->call.op) ? ref_output_count(&item->call) : item->call.x.count;
    return count ? count - 1 : 0;
}

#include "cli/proof_verdict.h"

#include "check/explain.h"
#include "check/save.h"
#include "prove/request.h"
#include "prove/summary.h"

#include <stdlib.h>

enum { MOST_SETS_NAMED = 8 }; /* of those that are right */

static const char *const NOT_COVERED =
    "other parameters and layouts, or every value in every position and way of calling";

/* One finding, as an ordinary case. */
typedef struct evidence {
    trial shown;
    bool is_repeatable;
    json_t *item;
    saved_case saved;
} evidence;

static const set_result *worst_set(const verdict *ruling) {
    for (size_t i = 0; i < ruling->plan->set_count; i++)
        if (ruling->results[i].ending == OUTCOME_BROKEN ||
            set_result_has_failure(&ruling->results[i]))
            return &ruling->results[i];
    for (size_t i = 0; i < ruling->plan->set_count; i++)
        if (ruling->results[i].judged.differing > 0)
            return &ruling->results[i];
    return NULL;
}

static evidence gather_evidence(const verdict *ruling, const set_result *found) {
    const scan *plan = ruling->plan;
    const size_t index = found->by_position ? found->found_with : (size_t)(found - ruling->results);
    key_range keys;
    scan_slice(plan, index, &keys);
    reproduction fault = {.other_set = &plan->sets[index > 0 ? 0 : plan->set_count - 1]};
    proof_reproduce(ruling->how, &plan->sets[index], keys, found, &fault);
    evidence gathered = {.shown = fault.shown,
                         .is_repeatable = !fault.earlier.is_flaky,
                         .item = trial_to_json(&fault.shown)};
    message error;
    if (!save_trial_after(&fault.earlier, &fault.shown, ruling->how->subject, ruling->save_path,
                          &gathered.saved, &error))
        fprintf(stderr, "exactq: %s\n", error.text);
    history_clear(&fault.earlier);
    return gathered;
}

static bool is_sample(const verdict *ruling) {
    for (size_t i = 0; i < ruling->plan->set_count; i++)
        if (ruling->how->sample && is_wide(ruling->plan->sets[i].call.in))
            return true;
    return false;
}

static bool is_proved(const verdict *ruling, totals sum) {
    return ruling->end == SCAN_COMPLETE && sum.differing == 0 && sum.skipped_sets == 0 &&
           !is_sample(ruling);
}

static void write_json(const verdict *ruling, totals sum, const evidence *fault) {
    const target *subject = ruling->how->subject;
    json_t *object =
        json_pack("{ss sb so sb sf ss}", "kind", is_sample(ruling) ? "sample" : "proof", "proved",
                  is_proved(ruling, sum), "target", cli_json_text(subject->name), "emulated",
                  subject->emulated, "seconds", ruling->seconds, "not_covered", NOT_COVERED);
    json_object_update_new(object, scan_to_json(ruling->plan, ruling->results, ruling->end));
    if (fault) {
        const trial *shown = &fault->shown;
        json_object_set(object, "case", fault->item);
        json_object_set_new(object, "got",
                            shown->outcome == OUTCOME_ANSWERED
                                ? result_to_json(&shown->call, &shown->actual)
                                : json_pack("{so}", "error", cli_json_text(shown->why.text)));
        json_object_set_new(object, "repeatable", json_boolean(fault->is_repeatable));
    }
    if (fault && fault->saved.replay)
        json_object_update_new(object,
                               json_pack("{so so}", "saved", cli_json_text(fault->saved.path),
                                         "replay", cli_json_text(fault->saved.replay)));
    json_write_line(stdout, object);
}

static void print_result(const ref_call *call, const set_result *found) {
    print_set(stdout, call);
    if (found->judged.differing > 0 && found->by_position) {
        puts("\n  WRONG in some lanes, tails, channels or ways of calling, first on:");
        print_ranges(stdout, call->in, &found->judged);
    } else if (found->judged.differing > 0) {
        printf("\n  WRONG on %s of %s inputs:\n", describe_count(found->judged.differing).text,
               describe_count(found->judged.inputs).text);
        print_ranges(stdout, call->in, &found->judged);
    } else if (found->ending == OUTCOME_ANSWERED) {
        printf("\n  right on %s inputs\n", describe_count(found->judged.inputs).text);
    } else {
        putchar('\n');
    }
    if (found->ending != OUTCOME_ANSWERED)
        printf("  %s: %s\n", found->ending == OUTCOME_SKIPPED ? "skipped" : "FAILED",
               found->why.text);
    if (found->outside_failure.text[0])
        printf("  outside the domain, and so not judged: %s\n", found->outside_failure.text);
}

static void print_evidence(const verdict *ruling, const evidence *fault) {
    const trial *shown = &fault->shown;
    putchar('\n');
    if (!fault->is_repeatable)
        puts("The target got this case right when it was run again: it is not repeatable.");
    else if (shown->outcome == OUTCOME_ANSWERED)
        explain_difference(stdout, &shown->call, &shown->expected, &shown->actual,
                           ruling->how->subject->third_party);
    else
        printf("The saved case fails: %s\n", shown->why.text);
    if (fault->saved.replay)
        printf("Saved to %s. Replay it with\n  %s\n", fault->saved.path, fault->saved.replay);
}

static void print_claim(const verdict *ruling, totals sum) {
    const scan *plan = ruling->plan;
    if (is_proved(ruling, sum))
        printf("Proved: with these parameters, every input value%s%s gives the %s's bits.\n"
               "So do the values beside each step, in every lane and every tail up to %d.\n",
               plan->shard_count > 1 ? " of this shard" : "",
               sum.outside > 0 ? " inside the domain" : "",
               plan->model_inputs ? "model" : "reference", LANES);
    else if (ruling->end != SCAN_COMPLETE)
        printf("%s before the last input, so nothing is proved.\n",
               ruling->end == SCAN_INTERRUPTED ? "Interrupted" : "Stopped");
    else if (is_sample(ruling))
        printf("This is a sample, not a proof: %d inputs on each side of every step, and one in "
               "%d between.\n",
               SAMPLE_WINDOW, SAMPLE_STRIDE);
    print_model_note(stdout, plan);
    if (sum.skipped_sets > 0)
        printf("Skipped, and so not proved: %zu of the parameter sets.\n", sum.skipped_sets);
    if (sum.outside > 0)
        printf("Not judged: %s inputs outside the dialect's domain, of which %s did not get the "
               "reference's answer (--everywhere judges them).\n",
               describe_count(sum.outside).text, describe_count(sum.outside_differing).text);
    if (sum.differing == 0 && ruling->end == SCAN_COMPLETE)
        printf("Not proved: %s. `exactq check` samples those.\n", NOT_COVERED);
}

static void write_text(const verdict *ruling, totals sum, const evidence *fault) {
    const scan *plan = ruling->plan;
    const target *subject = ruling->how->subject;
    for (size_t i = 0; i < plan->set_count; i++) {
        const set_result *found = &ruling->results[i];
        if (found->judged.differing > 0 || found->ending != OUTCOME_ANSWERED ||
            found->outside_failure.text[0] ||
            (plan->set_count <= MOST_SETS_NAMED && found->judged.inputs > 0))
            print_result(&plan->sets[i].call, found);
    }
    if (fault)
        print_evidence(ruling, fault);
    const bool stopped_at_first = fault && sum.differing > 0 && worst_set(ruling)->by_position;
    printf("\n%s%s: %s%s wrong of %s inputs, in %zu parameter set%s", subject->name,
           subject->emulated ? " (emulated)" : "", stopped_at_first ? "at least " : "",
           describe_count(sum.differing).text, describe_count(sum.judged).text, plan->set_count,
           plan->set_count == 1 ? "" : "s");
    if (plan->shard_count > 1)
        printf(", shard %u of %u", plan->shard, plan->shard_count);
    printf(" (%.1f s)\n", ruling->seconds);
    print_claim(ruling, sum);
}

static const char *why_not_judged(const verdict *ruling, totals sum) {
    if (sum.skipped_sets > 0)
        return last_failure(ruling->plan, ruling->results)->why.text;
    if (sum.outside > 0)
        return "every input lies outside the dialect's domain; --everywhere judges them";
    return "this shard is empty";
}

int deliver_verdict(const verdict *ruling) {
    const totals sum = add_up(ruling->plan, ruling->results);
    const set_result *worst = worst_set(ruling);
    if (worst && worst->ending == OUTCOME_BROKEN)
        return cli_fail("%s", worst->why.text);
    if (ruling->end == SCAN_COMPLETE && sum.judged == 0)
        return cli_fail("nothing was compared: %s", why_not_judged(ruling, sum));
    void (*write)(const verdict *, totals, const evidence *) =
        ruling->given->json ? write_json : write_text;
    if (!worst) {
        write(ruling, sum, NULL);
        if (ruling->end == SCAN_INTERRUPTED)
            return EXIT_INTERRUPTED;
        if (sum.skipped_sets == 0)
            return EXIT_AGREE;
        fprintf(stderr, "exactq: not all was judged: %s\n", why_not_judged(ruling, sum));
        return EXIT_BAD_INPUT;
    }
    evidence fault = gather_evidence(ruling, worst);
    write(ruling, sum, &fault);
    trial_free(&fault.shown);
    json_decref(fault.item);
    free(fault.saved.replay);
    return EXIT_MISMATCH;
}

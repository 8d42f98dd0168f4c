#include "check/explain.h"
#include "check/finding.h"
#include "check/save.h"
#include "cli/scan_options.h"
#include "cli/source_options.h"

#include <stdlib.h>

enum { MOST_SETS_NAMED = 8 }; /* of those that are right */

static const char *const NOT_COVERED =
    "other parameters and layouts, or every value in every position and way of calling";

typedef struct verdict {
    const scan *plan;
    const proof *how;
    totals sum;
    double seconds;
    bool is_sample, is_proved;
    const set_result *worst; /* or NULL; the rest is its finding, as an ordinary case */
    reproduction fault;
    saved_case saved;
} verdict;

static const set_result *worst_set(const scan *plan) {
    const set_result *wrong = NULL;
    for (const set_result *found = plan->results; found < plan->results + plan->sets.count;
         found++) {
        if (found->ending == OUTCOME_BROKEN || has_failure(found))
            return found;
        wrong = !wrong && found->judged.differing > 0 ? found : wrong;
    }
    return wrong;
}

static void save_finding(verdict *ruling, const char *path) {
    const scan *plan = ruling->plan;
    const set_result *found = ruling->worst;
    const size_t index = found->by_position ? found->found_with : (size_t)(found - plan->results);
    key_range keys;
    scan_slice(plan, index, &keys);
    reproduction *fault = &ruling->fault;
    fault->other_set = &plan->sets.items[index > 0 ? 0 : plan->sets.count - 1];
    proof_reproduce(ruling->how, &plan->sets.items[index], keys, found, fault);
    message error;
    if (!save_trial_after(&fault->earlier, &fault->shown, ruling->how->subject, path,
                          &ruling->saved, &error))
        fprintf(stderr, "exactq: %s\n", error.text);
}

static void write_json(const verdict *ruling) {
    json_t *object =
        json_pack("{ss sb sf ss}", "kind", ruling->is_sample ? "sample" : "proof", "proved",
                  ruling->is_proved, "seconds", ruling->seconds, "not_covered", NOT_COVERED);
    add_target_keys(object, ruling->how->subject);
    json_object_update_new(object, scan_to_json(ruling->plan));
    if (ruling->worst) {
        const trial *shown = &ruling->fault.shown;
        json_object_set_new(object, "case", trial_to_json(shown));
        json_object_set_new(object, "got",
                            shown->outcome == OUTCOME_ANSWERED
                                ? result_to_json(&shown->call, &shown->actual)
                                : json_pack("{so}", "error", cli_json_text(shown->why.text)));
        json_object_set_new(object, "repeatable", json_boolean(!ruling->fault.earlier.is_flaky));
    }
    if (ruling->saved.replay)
        json_object_update_new(object,
                               json_pack("{so so}", "saved", cli_json_text(ruling->saved.path),
                                         "replay", cli_json_text(ruling->saved.replay)));
    json_write_line(stdout, object);
}

static void print_result(const parameter_set *set, const set_result *found) {
    print_set(set);
    putchar('\n');
    if (found->judged.differing > 0 && found->by_position)
        printf("  WRONG in some lanes, tails, %s or ways of calling, first on:\n",
               takes_pairs(set->call.op) ? "forms of w" : "channels");
    else if (found->judged.differing > 0)
        printf("  WRONG on %s of %s inputs:\n", describe_count(found->judged.differing).text,
               describe_count(found->judged.inputs).text);
    else if (found->ending == OUTCOME_ANSWERED)
        printf("  right on %s inputs\n", describe_count(found->judged.inputs).text);
    print_ranges(set, &found->judged);
    if (found->ending != OUTCOME_ANSWERED)
        printf("  %s: %s\n", found->ending == OUTCOME_SKIPPED ? "skipped" : "FAILED",
               found->why.text);
    if (found->outside_failure.text[0])
        printf("  outside the domain, and so not judged: %s\n", found->outside_failure.text);
}

static void print_evidence(const verdict *ruling) {
    const trial *shown = &ruling->fault.shown;
    putchar('\n');
    if (ruling->fault.earlier.is_flaky)
        puts("The target got this case right when it was run again: it is not repeatable.");
    else if (shown->outcome == OUTCOME_ANSWERED)
        explain_difference(stdout, &shown->call, &shown->expected, &shown->actual,
                           ruling->how->subject->third_party);
    else
        printf("The saved case fails: %s\n", shown->why.text);
    if (shown->outcome == OUTCOME_ANSWERED)
        explain_vector_lengths(stdout, &shown->why);
    if (ruling->saved.replay)
        printf("Saved to %s. Replay it with\n  %s\n", ruling->saved.path, ruling->saved.replay);
}

static void print_forms(const char *before, ref_set forms, const char *after) {
    for (broadcast form = 0; form < BROADCAST_OTHER; form++) {
        if (ref_set_has(forms, form)) {
            printf("%s%s", before, form_name(form));
            before = ", ";
        }
    }
    fputs(forms ? after : "", stdout);
}

static bool has_pairs(const scan *plan) {
    for (size_t i = 0; i < plan->sets.count; i++)
        if (takes_pairs(plan->sets.items[i].call.op))
            return true;
    return false;
}

/* A form counts as proved only if it was for every set of pairs. */
static void print_second_operand(const scan *plan) {
    ref_set proved = REF_BIT(BROADCAST_OTHER) - 1;
    for (size_t i = 0; i < plan->sets.count; i++)
        if (takes_pairs(plan->sets.items[i].call.op))
            proved &= plan->results[i].forms;
    print_forms("The inputs are pairs (x, w), and each is right in these forms of w: ", proved,
                ".\n");
    print_forms("Not proved, since the target does not take them, are these forms of w: ",
                ~proved & (REF_BIT(BROADCAST_OTHER) - 1), ".\n");
    puts("Not proved: a broadcast of x, or any other of w.");
}

static void print_claim(const verdict *ruling, const scan *plan, totals sum) {
    if (ruling->is_proved)
        printf("Proved: with these parameters, every input value%s%s gives the %s's bits.\n"
               "So do the values beside %s, in every lane and every tail up to %d%s.\n",
               plan->shard_count > 1 ? " of this shard" : "",
               sum.outside > 0 ? " inside the domain" : "",
               plan->model_inputs ? "model" : "reference",
               has_pairs(plan) ? "a step of each output" : "each step", LANES,
               support_fit_length(&ruling->how->subject->supports, 1) > 1 ? " that the kernel takes"
                                                                          : "");
    else if (plan->end != SCAN_COMPLETE)
        printf("%s before the last input, so nothing is proved.\n",
               plan->end == SCAN_INTERRUPTED ? "Interrupted" : "Stopped");
    else if (ruling->is_sample)
        printf("This is a sample, not a proof: %d inputs on each side of every step, and one in "
               "%d between.\n",
               SAMPLE_WINDOW, SAMPLE_STRIDE);
    if (ruling->is_proved && has_pairs(plan))
        print_second_operand(plan);
    print_model_note(plan);
    if (sum.skipped_sets > 0)
        printf("Skipped, and so not proved: %zu of the parameter sets.\n", sum.skipped_sets);
    if (sum.outside > 0 && proof_is_bounded(ruling->how))
        printf("Not judged: %s inputs outside the dialect's domain, or the bounds that the kernel "
               "declares for x.\n",
               describe_count(sum.outside).text);
    else if (sum.outside > 0)
        printf("Not judged: %s inputs outside the dialect's domain, of which %s did not get the "
               "reference's answer (--everywhere judges them).\n",
               describe_count(sum.outside).text, describe_count(sum.outside_differing).text);
    if (sum.differing == 0 && plan->end == SCAN_COMPLETE)
        printf("Not proved: %s. `exactq check` samples those.\n", NOT_COVERED);
}

static void write_text(const verdict *ruling) {
    const scan *plan = ruling->plan;
    const target *subject = ruling->how->subject;
    for (size_t i = 0; i < plan->sets.count; i++) {
        const set_result *found = &plan->results[i];
        if (found->judged.differing > 0 || found->ending != OUTCOME_ANSWERED ||
            found->outside_failure.text[0] ||
            (plan->sets.count <= MOST_SETS_NAMED && found->judged.inputs > 0))
            print_result(&plan->sets.items[i], found);
    }
    if (ruling->worst)
        print_evidence(ruling);
    const bool stopped_at_first =
        ruling->worst && ruling->sum.differing && ruling->worst->by_position;
    printf("\n%s%s: %s%s wrong of %s inputs, in %zu parameter set%s", subject->name,
           subject->emulated ? " (emulated)" : "", stopped_at_first ? "at least " : "",
           describe_count(ruling->sum.differing).text, describe_count(ruling->sum.judged).text,
           plan->sets.count, plan->sets.count == 1 ? "" : "s");
    if (plan->shard_count > 1)
        printf(", shard %u of %u", plan->shard, plan->shard_count);
    printf(" (%.1f s)\n", ruling->seconds);
    print_vector_lengths(stdout, subject);
    print_claim(ruling, plan, ruling->sum);
}

static const char *why_not_judged(const verdict *ruling) {
    if (ruling->sum.skipped_sets > 0)
        return last_failure(ruling->plan);
    if (ruling->sum.outside > 0)
        return "every input lies outside the dialect's domain; --everywhere judges them";
    return "this shard is empty";
}

int deliver_verdict(const scan *plan, const proof *how, bool json, double seconds,
                    const char *save_path) {
    const totals sum = add_up(plan);
    verdict ruling = {plan, how, sum, seconds, .worst = worst_set(plan)};
    if (ruling.worst && ruling.worst->ending == OUTCOME_BROKEN)
        return cli_fail("%s", ruling.worst->why.text);
    if (plan->end == SCAN_COMPLETE && sum.judged == 0)
        return cli_fail("nothing was compared: %s", why_not_judged(&ruling));
    for (size_t i = 0; i < plan->sets.count; i++)
        ruling.is_sample |= how->sample && is_wide(plan->sets.items[i].call.in);
    ruling.is_proved = plan->end == SCAN_COMPLETE && sum.differing == 0 && sum.skipped_sets == 0 &&
                       !ruling.is_sample;
    if (ruling.worst)
        save_finding(&ruling, save_path);
    (json ? write_json : write_text)(&ruling);
    trial_free(&ruling.fault.shown);
    history_clear(&ruling.fault.earlier);
    free(ruling.saved.replay);
    if (ruling.worst || plan->end == SCAN_INTERRUPTED)
        return ruling.worst ? EXIT_MISMATCH : EXIT_INTERRUPTED;
    if (sum.skipped_sets > 0)
        fprintf(stderr, "exactq: not all was judged: %s\n", why_not_judged(&ruling));
    return sum.skipped_sets > 0 ? EXIT_BAD_INPUT : EXIT_AGREE;
}

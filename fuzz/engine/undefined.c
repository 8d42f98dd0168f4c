/* Undefined behaviour in a user's kernel. Each place is reported once and the run goes on, so that
 * it cannot hide a wrong answer. */
#include "engine/compare.h"
#include "system/programs.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SHRUNK = 8 };

static word_list harmless, harmful;

static bool has_word(const word_list *list, const char *word) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], word) == 0)
            return true;
    return false;
}

static message describe(const undefined_event *event) {
    message text;
    message_set(&text, "%.*s", (int)sizeof event->text, event->text);
    return text;
}

static const char *forbidden;
static target unchanged;

/* While a case is shrunk, the one place makes a call fail, and nothing else does. */
static outcome run_forbidding(target *self, const ref_call *call, const modifiers *how,
                              ref_result *result, message *why) {
    const outcome ending = unchanged.run(self, call, how, result, why);
    for (size_t i = 0; i < self->seen.undefined_count; i++) {
        if (strcmp(describe(&self->seen.undefined[i]).text, forbidden) == 0) {
            message_set(why, "undefined behaviour: %s", forbidden);
            return OUTCOME_FAILED;
        }
    }
    return ending == OUTCOME_BROKEN ? ending : OUTCOME_SKIPPED;
}

static void report_place(target *judged, generator_options options, const test_case *input) {
    unchanged = *judged;
    judged->run = run_forbidding;
    trial finding = trial_run(judged, call_copy(&input->call), &input->how);
    options.op = input->call.op;
    options.variant = input->call.variant;
    call_history none = {0};
    if (trial_is_finding(&finding))
        report_finding(judged, &options, &finding, &none);
    trial_free(&finding);
    judged->run = unchanged.run;
}

void undefined_take(target *judged, const generator_options *options, const test_case *input) {
    const size_t known = harmful.count;
    for (size_t i = 0; i < judged->seen.undefined_count; i++) {
        const undefined_event *event = &judged->seen.undefined[i];
        const message text = describe(event);
        word_list *list = event->is_harmless ? &harmless : &harmful;
        if (!has_word(list, text.text))
            words_add(list, "%s", text.text);
    }
    for (size_t i = known; i < harmful.count && i < MOST_SHRUNK; i++) {
        forbidden = harmful.items[i];
        report_place(judged, *options, input);
    }
}

bool undefined_summarize(void) {
    for (size_t i = 0; i < harmless.count; i++)
        fprintf(stderr, "Undefined, but harmless with gcc and clang: %s\n", harmless.items[i]);
    for (size_t i = 0; i < harmful.count; i++)
        fprintf(stderr, "Undefined behaviour, which fails the run: %s\n", harmful.items[i]);
    return harmful.count > 0;
}

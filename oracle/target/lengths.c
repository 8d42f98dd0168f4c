/* An ISA that leaves the length of a vector to the CPU. There is a worker for each length, and
 * every call goes to all of them, so whatever holds of this target holds at each length. */
#include "system/programs.h"
#include "target/kinds.h"
#include "worker/sweep/sweep.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LENGTHS = 32 };

typedef struct lengths_target {
    target base;
    size_t count;
    target *workers[MOST_LENGTHS];
    long bits[MOST_LENGTHS];
    size_t suspect; /* it failed last and is asked first, which spares the others the shrinking */
    message listed;
} lengths_target;

static void list_length(message *list, long bits) {
    message_set(list, "%s%s%ld", list->text, *list->text ? ", " : "", bits);
}

static outcome blame(lengths_target *self, size_t index, outcome ending, message *why) {
    self->suspect = index;
    if (ending != OUTCOME_ANSWERED)
        message_set(why, "%s, with vectors of %ld bits", why->text, self->bits[index]);
    return ending;
}

/* Of answers that are not all alike, a wrong one is given, and `why` says where they are wrong. */
static size_t choose_answer(const lengths_target *self, const ref_call *call,
                            const ref_result *answers, message *why) {
    const bool any_nan = self->base.third_party;
    size_t chosen = 1;
    while (chosen < self->count && !result_judge(call, answers, &answers[chosen], any_nan).count)
        chosen++;
    if (chosen == self->count)
        return 0;
    ref_result expected = result_of(call);
    message wrong = {""}, right = {""};
    for (size_t i = 0; i < self->count; i++) {
        const bool is_wrong = result_judge(call, &expected, &answers[i], any_nan).count > 0;
        chosen = is_wrong && !*wrong.text ? i : chosen;
        list_length(is_wrong ? &wrong : &right, self->bits[i]);
    }
    result_free(&expected);
    if (*wrong.text && *right.text)
        message_set(why, "this case is wrong with %s bits, and right with %s", wrong.text,
                    right.text);
    else if (*wrong.text)
        message_set(why, "this case is wrong with each, but not alike; shown with %ld bits",
                    self->bits[chosen]);
    return chosen;
}

static void copy_answer(const ref_result *to, const ref_result *from) {
    for (const ref_tensor *slot = from->slots; slot < from->slots + REF_SLOT_COUNT; slot++)
        if (slot->data)
            memcpy(to->slots[slot - from->slots].data, slot->data,
                   ref_bytes(slot->type, slot->count));
}

/* The settings that a caller may have changed since the target was opened. */
static target *worker_at(const lengths_target *self, size_t index) {
    self->workers[index]->patience = self->base.patience;
    self->workers[index]->built = self->base.built;
    return self->workers[index];
}

static outcome run_at_each(target *base, const ref_call *call, const modifiers *how,
                           ref_result *result, message *why) {
    lengths_target *self = (lengths_target *)base;
    ref_result answers[MOST_LENGTHS] = {0};
    outcome ending = OUTCOME_ANSWERED;
    for (size_t turn = 0; turn < self->count && ending == OUTCOME_ANSWERED; turn++) {
        const size_t i = (self->suspect + turn) % self->count;
        target *worker = worker_at(self, i);
        answers[i] = result_allocate(call);
        ending = worker->run(worker, call, how, &answers[i], why);
        memcpy(base->kernel, worker->kernel, sizeof base->kernel);
        /* Each length takes other paths. The case picks the one that steers a fuzzer, unless
         * another has more to report. */
        const size_t known = base->seen.undefined_count;
        if (worker->seen.undefined_count > known ||
            (worker->seen.undefined_count == known && i == call->x.count % self->count))
            base->seen = worker->seen;
        if (ending != OUTCOME_ANSWERED)
            blame(self, i, ending, why);
    }
    if (ending == OUTCOME_ANSWERED)
        copy_answer(result, &answers[choose_answer(self, call, answers, why)]);
    for (size_t i = 0; i < self->count; i++)
        result_free(&answers[i]);
    return ending;
}

/* The tally is that of the first length with a difference, or else of the last. */
static outcome sweep_at_each(target *base, const ref_call *call, const modifiers *how,
                             const sweep_request *request, tally *swept, message *why) {
    lengths_target *self = (lengths_target *)base;
    const tally before = *swept;
    for (size_t i = 0; i < self->count; i++) {
        target *worker = worker_at(self, i);
        *swept = before;
        const outcome ending = worker->sweep(worker, call, how, request, swept, why);
        if (ending != OUTCOME_ANSWERED || swept->differing > before.differing)
            return blame(self, i, ending, why);
    }
    return OUTCOME_ANSWERED;
}

static void restart_each(target *base) {
    lengths_target *self = (lengths_target *)base;
    for (size_t i = 0; i < self->count; i++)
        self->workers[i]->restart(self->workers[i]);
}

static void close_each(target *base) {
    lengths_target *self = (lengths_target *)base;
    for (size_t i = 0; i < self->count; i++)
        target_close(self->workers[i]);
    free(self);
}

/* EXACTQ_VECTOR_BITS narrows the lengths that the row has. */
static bool choose_lengths(lengths_target *self, const char *all, message *error) {
    const char *chosen = getenv("EXACTQ_VECTOR_BITS");
    chosen = chosen && *chosen ? chosen : all;
    size_t named = 0;
    for (const char *rest = chosen; *(rest += strspn(rest, ", ")); rest += strcspn(rest, ", "))
        named++;
    word_list lengths = {0};
    words_split(&lengths, all);
    for (size_t i = 0; i < lengths.count && self->count < MOST_LENGTHS; i++) {
        if (list_names(chosen, lengths.items[i])) {
            self->bits[self->count] = strtol(lengths.items[i], NULL, 10);
            list_length(&self->listed, self->bits[self->count++]);
        }
    }
    words_free(&lengths);
    return (named > 0 && self->count == named) ||
           message_fail(error, "vector bits: give one or more of %s, each once, and not \"%s\"",
                        all, chosen);
}

target *open_at_each_length(const char *name, exactq_isa isa, const route *way, message *error) {
    lengths_target *self = allocate(1, sizeof *self);
    bool is_open = choose_lengths(self, way->vector_bits, error);
    for (size_t i = 0; is_open && i < self->count; i++) {
        word_list command = {0};
        words_add(&command, "export VECTOR_BITS=%ld; %s", self->bits[i], way->command);
        self->workers[i] = open_routed(name, isa, way, command.items[0], error);
        is_open = self->workers[i] != NULL;
        words_free(&command);
    }
    if (!is_open) {
        close_each(&self->base);
        return NULL;
    }
    self->base = *self->workers[0];
    self->base.vector_bits = self->listed.text;
    self->base.run = run_at_each;
    self->base.sweep = sweep_at_each;
    self->base.restart = restart_each;
    self->base.close = close_each;
    return &self->base;
}

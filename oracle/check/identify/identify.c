#include "check/identify/identify.h"

/* Candidates are tried on the reference alone, and only those that separate dialects are sent. */
enum { CANDIDATES = 6000, CANDIDATE_ELEMENTS = 24, CLOSENESS_CASES = 400 };
/* A match rests on at least this many values, or on half as many as there were cases. */
enum { FEWEST_COMPARED = 100 };

/* Draws a call for one of `among`, and drops from that set those that the options leave none. */
static bool draw(case_source *cases, dialect_set *among, ref_call *call, message *error) {
    while (*among) {
        const ref_dialect dialect = (ref_dialect)rng_below(&cases->random, REF_DIALECT_COUNT);
        if (!set_has(*among, dialect))
            continue;
        cases->options.dialect = dialect;
        if (case_source_next(cases, call, error)) {
            /* Nudged limits would give the dialect away. */
            call->has_nudged = false;
            for (size_t i = 0; i < call->param_count; i++)
                call->params[i].nudged_min = call->params[i].nudged_max = 0;
            keep_to_common_domain(call, *among);
            return true;
        }
        *among &= ~(1U << dialect);
    }
    return false;
}

/* Sends a call, which it takes over, and judges `among` by the answer. */
static bool ask(identification *self, ref_call call, dialect_scores *tally, dialect_set among,
                dialect_set *wrong, message *error) {
    trial asked = {.call = call, .actual = result_allocate(&call)};
    asked.outcome = target_run(self->judged, &call, NULL, &asked.actual, &asked.why);
    *wrong = 0;
    if (asked.outcome == OUTCOME_FAILED && self->failed_calls++ == 0)
        self->first_failure = asked.why;
    if (asked.outcome == OUTCOME_ANSWERED || asked.outcome == OUTCOME_FAILED)
        *wrong = scores_judge(tally, &call, among,
                              asked.outcome == OUTCOME_ANSWERED ? &asked.actual : NULL);
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++) {
        if (set_has(*wrong, dialect) && tally == &self->tally) {
            const ref_call view = in_dialect(&call, dialect);
            self->counterexamples[dialect] = call_copy(&view);
        }
    }
    const bool can_go_on = case_source_count(&self->source, &asked, error);
    trial_free(&asked);
    return can_go_on;
}

/* Sends the usual cases, which any kernel that follows a dialect must pass. */
static bool ask_broadly(identification *self, dialect_set *standing, message *error) {
    ref_call call;
    dialect_set wrong = 0;
    while (self->source.total.judged < self->cases && draw(&self->source, standing, &call, error)) {
        if (!ask(self, call, &self->tally, *standing, &wrong, error))
            return false;
        *standing &= ~wrong;
        /* Those that are left were never compared, and the target may take nothing of theirs. */
        if (!scores_matches(&self->tally) && self->source.total.judged &&
            self->source.skips_in_a_row > CLOSENESS_CASES)
            break;
    }
    return self->source.total.judged > 0;
}

static bool is_several(dialect_set set) {
    return set & (set - 1);
}

static bool ask_pointedly(identification *self, message *error) {
    dialect_set standing = scores_matches(&self->tally);
    ref_call call;
    dialect_set wrong = 0;
    for (int i = 0; i < CANDIDATES && is_several(standing); i++) {
        if (!draw(&self->source, &standing, &call, error))
            break;
        if (!call_separates(&call, standing)) {
            call_free(&call);
            continue;
        }
        /* The target is known to answer, so skips here are no cause to give up. */
        self->source.skips_in_a_row = 0;
        if (!ask(self, call, &self->tally, standing, &wrong, error))
            return false;
        standing &= ~wrong;
    }
    return true;
}

static dialect_set refuted(const dialect_scores *tally) {
    dialect_set set = 0;
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++)
        set |= (dialect_set)(tally->wrong[dialect] > 0) << dialect;
    return set;
}

/* Of those that are equally near, it takes the one that stood longest. */
static bool find_nearest(identification *self, message *error) {
    dialect_set among = refuted(&self->tally);
    const size_t enough = self->source.total.judged + CLOSENESS_CASES;
    ref_call call;
    dialect_set wrong = 0;
    self->source.skips_in_a_row = 0;
    while (self->source.total.judged < enough && draw(&self->source, &among, &call, error))
        if (!ask(self, call, &self->closeness, among, &wrong, error))
            return false;
    const dialect_set nearest = scores_nearest(&self->closeness);
    size_t longest = 0;
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++) {
        if (set_has(nearest, dialect) && self->tally.compared[dialect] > longest) {
            longest = self->tally.compared[dialect];
            self->nearest = dialect;
        }
    }
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++) {
        self->tally.compared[dialect] += self->closeness.compared[dialect];
        self->tally.wrong[dialect] += self->closeness.wrong[dialect];
    }
    return nearest || message_fail(error, "too few answers lay inside a dialect's domain");
}

static void forget_barely_compared(identification *self) {
    const size_t fewest = self->cases / 2 < FEWEST_COMPARED ? self->cases / 2 : FEWEST_COMPARED;
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++)
        if (self->tally.compared[dialect] < fewest && !self->tally.wrong[dialect])
            self->tally.compared[dialect] = 0;
}

bool identify(identification *self, message *error) {
    generator_options *options = &self->source.options;
    dialect_set standing = dialects_of(options->op);
    if (!ask_broadly(self, &standing, error))
        return false;
    const size_t most_elements = options->within.max_elements;
    if (most_elements > CANDIDATE_ELEMENTS && options->within.per_tensor &&
        !options->fixed.axis.count && !options->fixed.block.count)
        options->within.max_elements = CANDIDATE_ELEMENTS;
    bool sound = ask_pointedly(self, error);
    forget_barely_compared(self);
    self->matches = scores_matches(&self->tally);
    sound = sound && (!self->matches || lengths_suffice(&self->source.lengths, error));
    if (sound && !self->matches)
        sound = find_nearest(self, error);
    options->within.max_elements = most_elements;
    return sound;
}

void identification_free(identification *self) {
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++)
        call_free(&self->counterexamples[dialect]);
}

bool find_separating_call(ref_op op, dialect_set among, ref_call *call) {
    case_source cases = {
        .options = {.op = op, .within = support_everything(), .inside_domain = true}};
    cases.options.within.per_channel = cases.options.within.blocks = false;
    cases.options.within.max_elements = CANDIDATE_ELEMENTS;
    message ignored;
    for (int i = 0; i < CANDIDATES && draw(&cases, &among, call, &ignored); i++) {
        if (call_separates(call, among))
            return true;
        call_free(call);
    }
    return false;
}

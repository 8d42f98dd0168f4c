#include "check/identify/identify.h"

#include <float.h>
#include <math.h>

/* Drafts are tried on the reference alone, and only those that separate dialects are sent. */
enum { DRAFTS = 6000, DRAFT_ELEMENTS = 24, CLOSENESS_CASES = 400, UNCOVERED_DRAFTS = 50 };
/* A match rests on at least this many values, or on half as many as there were cases. */
enum { FEWEST_COMPARED = 100 };

static size_t count_where(candidates list, bool (*holds)(const candidate *)) {
    size_t count = 0;
    for (const candidate *c = list.begin; c < list.end; c++)
        count += holds(c);
    return count;
}

static bool is_active(const candidate *item) {
    return item->is_active;
}

/* Draws a call for an active candidate, and deactivates those that the options leave no call. */
static bool draw(case_source *cases, candidates list, ref_call *call, message *error) {
    while (count_where(list, is_active) > 0) {
        candidate *drawn = list.begin + rng_below(&cases->random, (size_t)(list.end - list.begin));
        cases->options.variant = drawn->variant;
        if (drawn->is_active && case_source_next(cases, call, error)) {
            call_remove(call, REF_NUDGED_MIN); /* they would give the dialect away */
            keep_to_common_domain(list, call);
            return true;
        }
        /* Recipes all take the same calls. */
        for (candidate *c = list.begin; drawn->is_active && c < list.end; c++)
            c->is_active &= c == drawn || !is_recipe(c) || !is_recipe(drawn);
        drawn->is_active = false;
    }
    return false;
}

static bool has_only_positive_scales(const ref_call *call) {
    for (size_t i = 0; i < call->scale.count; i++)
        if (!(ref_get(&call->scale, i) > 0))
            return false;
    return true;
}

static void note_runtimes(identification *self, const ref_call *call) {
    for (size_t i = 0; i < MOST_RUNTIMES && ref_runtime_at(i); i++) {
        const ref_variant *used = ref_runtime_variant(ref_runtime_at(i), call);
        if (used)
            self->uses[i] |= REF_BIT(used - ref_op_of(call->op)->variants);
    }
}

json_t *matching_runtimes(const identification *done) {
    const candidates named = named_among(done->dialects);
    ref_set matches = 0;
    for (const candidate *c = named.begin; c < named.end; c++)
        matches |= is_match(c) ? REF_BIT(c - named.begin) : 0;
    json_t *names = json_array();
    for (size_t i = 0; i < MOST_RUNTIMES; i++)
        if (done->uses[i] && !(done->uses[i] & ~matches))
            json_array_append_new(names, json_string(ref_runtime_at(i)->name));
    return names;
}

/* Sends a call, which it takes over, and judges the list by the answer. Any of the target's own
 * candidates that has been wrong is then deactivated. */
static bool ask(identification *self, ref_call call, candidates list, message *error) {
    trial asked = {.call = call, .actual = result_allocate(&call)};
    asked.outcome = target_run(self->judged, &call, NULL, &asked.actual, &asked.why);
    /* Most dialects refuse other scales, so a command may well exit on them. */
    if (asked.outcome == OUTCOME_BROKEN && !has_only_positive_scales(&call)) {
        support_bound(&self->source.options.within, REF_SCALE,
                      (ref_interval){DBL_TRUE_MIN, INFINITY});
        asked.outcome = OUTCOME_SKIPPED;
    }
    if (asked.outcome == OUTCOME_ANSWERED)
        note_runtimes(self, &call);
    if (asked.outcome == OUTCOME_FAILED && self->failed_calls++ == 0)
        self->first_failure = asked.why;
    if (asked.outcome == OUTCOME_ANSWERED || asked.outcome == OUTCOME_FAILED)
        judge_call(list, &call, asked.outcome == OUTCOME_ANSWERED ? &asked.actual : NULL);
    for (candidate *c = self->dialects.begin; c < self->dialects.end; c++)
        c->is_active &= !c->wrong;
    const bool can_go_on = case_source_count(&self->source, &asked, error);
    trial_free(&asked);
    return can_go_on;
}

/* Sends the usual cases, which any kernel that follows a dialect must pass. */
static bool ask_broadly(identification *self, message *error) {
    case_source *cases = &self->source;
    ref_call call;
    while (cases->total.judged < self->cases && draw(cases, self->dialects, &call, error)) {
        if (!ask(self, call, self->dialects, error))
            return false;
        /* Those that are left were never compared, and the target may take nothing of theirs. */
        if (!count_where(self->dialects, is_match) && cases->total.judged &&
            cases->skips_in_a_row > CLOSENESS_CASES)
            break;
    }
    return cases->total.judged > 0;
}

/* Draws until a call separates two active candidates, or until `drafts_left` is used up. */
static bool draw_separating(case_source *cases, candidates list, int *drafts_left, ref_call *call) {
    message ignored;
    while (count_where(list, is_active) > 1 && (*drafts_left)-- > 0 &&
           draw(cases, list, call, &ignored)) {
        if (call_separates(list, call))
            return true;
        call_free(call);
    }
    return false;
}

static bool ask_pointedly(identification *self, message *error) {
    int drafts_left = DRAFTS;
    ref_call call;
    activate_matches(self->dialects);
    while (draw_separating(&self->source, self->dialects, &drafts_left, &call)) {
        /* The target is known to answer, so skips here are no cause to give up. */
        self->source.skips_in_a_row = 0;
        if (!ask(self, call, self->dialects, error))
            return false;
    }
    return true;
}

static candidates refuted_afresh(const identification *self) {
    const candidates fresh = candidates_of(self->source.options.op);
    for (ptrdiff_t i = 0; i < fresh.end - fresh.begin; i++)
        fresh.begin[i].is_active = self->dialects.begin[i].wrong > 0;
    return fresh;
}

/* Judges the refuted dialects afresh, all on the same calls, and then adds those counts. */
static bool find_nearest(identification *self, message *error) {
    const candidates all = self->dialects, fresh = refuted_afresh(self);
    const size_t enough = self->source.total.judged + CLOSENESS_CASES;
    ref_call call;
    bool sound = true;
    self->source.skips_in_a_row = 0;
    while (sound && self->source.total.judged < enough && draw(&self->source, fresh, &call, error))
        sound = ask(self, call, fresh, error);
    const candidate *nearest = nearest_candidate(fresh, all);
    self->nearest = nearest ? all.begin + (nearest - fresh.begin) : NULL;
    for (ptrdiff_t i = 0; i < all.end - all.begin; i++) {
        all.begin[i].compared += fresh.begin[i].compared;
        all.begin[i].wrong += fresh.begin[i].wrong;
    }
    candidates_free(fresh);
    return sound &&
           (self->nearest || message_fail(error, "too few answers lay inside a dialect's domain"));
}

/* A dialect with fewer types can match a kernel that is wrong on its other ones. This looks for
 * such a call, and makes it the counterexample of the refuted dialect that it was drawn for. */
static void ask_beyond_matches(identification *self) {
    const candidates all = self->dialects, refuted = refuted_afresh(self);
    bool found = false;
    ref_call call;
    for (candidate *c = recipes_among(refuted).begin; c < refuted.end; c++)
        c->is_active = false;
    for (int i = 0;
         i < UNCOVERED_DRAFTS && !found && draw(&self->source, refuted, &call, &(message){0});
         i++) {
        trial asked = {.call = call};
        if (has_only_positive_scales(&call) && !set_current_call(best_matches(all), &call))
            asked = trial_run(self->judged, call, NULL);
        found = trial_is_finding(&asked);
        for (candidate *c = all.begin; found && c < all.end; c++) {
            if (c->variant == call.variant) {
                call_free(&c->counterexample);
                c->counterexample = call_copy(&call);
            }
        }
        trial_free(&asked);
    }
    candidates_free(refuted);
}

bool identify(identification *self, message *error) {
    support *within = &self->source.options.within;
    if (!ask_broadly(self, error))
        return false;
    if (within->per_tensor && !within->fields[REF_AXIS].count && !within->fields[REF_BLOCK].count)
        support_shorten(within, DRAFT_ELEMENTS);
    if (!ask_pointedly(self, error))
        return false;
    const size_t fewest = self->cases / 2 < FEWEST_COMPARED ? self->cases / 2 : FEWEST_COMPARED;
    for (candidate *c = self->dialects.begin; c < self->dialects.end; c++)
        if (c->compared < fewest && !c->wrong)
            c->compared = 0;
    if (!activate_matches(self->dialects))
        return find_nearest(self, error);
    ask_beyond_matches(self);
    return lengths_suffice(&self->source.lengths, error);
}

bool find_separating_kind(ref_op op, candidates list, size_t *kind) {
    case_source cases = {
        .options = {.op = op, .within = support_everything(), .inside_domain = true}};
    cases.options.within.per_channel = false;
    cases.options.within.max_elements = DRAFT_ELEMENTS;
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++)
        if (ref_op_of(op)->takes[field].need == REF_EXTRA)
            support_exclude(&cases.options.within, field);
    ref_call call;
    if (!draw_separating(&cases, list, &(int){DRAFTS}, &call))
        return false;
    *kind = kind_of(&call);
    call_free(&call);
    return true;
}

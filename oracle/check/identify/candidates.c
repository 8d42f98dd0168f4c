#include "check/identify/candidates.h"

#include <math.h>
#include <stdlib.h>

/* Recipes are many, so one that has been wrong this often is not evaluated any more. */
enum { MOST_WRONG_IN_A_RECIPE = 32 };

candidates candidates_of(ref_op op) {
    const ref_op_info *info = ref_op_of(op);
    const size_t named = info->variant_count, count = named + ref_recipe_count(op);
    candidate *items = allocate(count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] =
            (candidate){.variant = i < named ? &info->variants[i] : ref_recipe_at(op, i - named),
                        .is_active = true};
    return (candidates){items, items + count};
}

candidates named_among(candidates list) {
    candidate *end = list.begin;
    while (end < list.end && !is_recipe(end))
        end++;
    return (candidates){list.begin, end};
}

candidates recipes_among(candidates list) {
    return (candidates){named_among(list).end, list.end};
}

static bool was_given_up(const candidate *item) {
    return item->wrong >= MOST_WRONG_IN_A_RECIPE && is_recipe(item);
}

void candidates_free(candidates list) {
    for (candidate *c = list.begin; c < list.end; c++)
        call_free(&c->counterexample);
    free(list.begin);
}

bool is_match(const candidate *item) {
    return item->compared && !item->wrong;
}

size_t activate_matches(candidates list) {
    size_t count = 0;
    for (candidate *c = list.begin; c < list.end; c++)
        count += c->is_active = is_match(c);
    return count;
}

candidates best_matches(candidates list) {
    const candidates named = named_among(list);
    for (const candidate *c = named.begin; c < named.end; c++)
        if (is_match(c))
            return named;
    return recipes_among(list);
}

candidate *nearest_candidate(candidates list, candidates earlier) {
    candidate *nearest = NULL;
    double least = INFINITY;
    size_t longest = 0;
    for (candidate *c = list.begin, *before = earlier.begin; c < list.end; c++, before++) {
        if (!c->compared || was_given_up(c))
            continue;
        const double share = (is_recipe(c) ? 2 : 1) * (double)c->wrong / (double)c->compared;
        if (share < least || (share == least && before->compared > longest)) {
            nearest = c;
            least = share;
            longest = before->compared;
        }
    }
    return nearest;
}

bool set_current_call(candidates list, const ref_call *call) {
    bool any = false;
    for (candidate *c = list.begin; c < list.end; c++) {
        c->view = call_in_dialect(call, c->variant);
        any |= c->takes = c->is_active && !was_given_up(c) && ref_accepts(&c->view);
    }
    return any;
}

static bool has_element(const candidate *item, const ref_terms *terms) {
    /* From a ratio of 2^30 on, the dialects differ in their limits and not in their rounding. */
    if (item->view.op == REF_REQUANTIZE && terms->scale >= terms->out_scale * 0x1p30)
        return false;
    return item->takes && ref_element_in_domain(&item->view, terms);
}

/* Whether the scaled value is so far from a tie that no rounding error can carry it across one. A
 * recipe makes at most seven, each of at most 2^-24 of `reach`. The bounds on the scales keep each
 * intermediate finite, and any underflow far below that margin. */
static bool is_clear_of_ties(const ref_call *call, const ref_terms *terms) {
    const ref_interval tame = {0x1p-40, 0x1p40};
    if (call->op == REF_DEQUANTIZE || !ref_contains(tame, terms->scale) ||
        !ref_contains(tame, terms->w_scale) || !ref_contains(tame, terms->out_scale))
        return false;
    const bool quantizes = ref_op_of(call->op)->quantizes;
    const double v =
        quantizes ? terms->x / terms->scale
                  : (terms->x - ref_neutral_input(call, terms)) * ref_rough_ratio(call, terms);
    const double reach = 1 + fabs(v) + fabs(quantizes ? terms->zero_point : terms->out_zero_point);
    return fabs(v - floor(v) - 0.5) > reach * 0x1p-20;
}

static bool is_quotient_to_nearest(const candidate *item) {
    const int *choices = ref_recipe_choices(item->variant);
    return choices && !ref_multiplies_by_scale(item->variant) &&
           choices[REF_ROUNDING] != REF_FLOOR && choices[REF_ROUNDING] != REF_TRUNCATE;
}

/* Most recipes differ only near ties, so elsewhere one evaluation serves them all. */
void set_current_element(candidates list, const ref_terms *terms) {
    const candidate *shared = NULL;
    for (candidate *c = list.begin; c < list.end; c++) {
        const bool may_share = c->takes && is_quotient_to_nearest(c);
        if (may_share && shared) {
            c->has_output = shared->has_output;
            c->output = shared->output;
            continue;
        }
        c->has_output = has_element(c, terms);
        c->output = c->has_output ? ref_y(&c->view, terms, NULL) : 0;
        if (may_share && is_clear_of_ties(&c->view, terms))
            shared = c;
    }
}

void keep_to_common_domain(candidates list, ref_call *call) {
    set_current_call(list, call);
    for (size_t i = 0; ref_is_elementwise(call->op) && i < call->x.count; i++) {
        const ref_terms terms = ref_element_terms(call, i);
        ref_terms neutral = terms;
        neutral.x = ref_neutral_input(call, &terms);
        for (const candidate *c = list.begin; c < list.end; c++) {
            if (!has_element(c, &terms) && has_element(c, &neutral))
                ref_store(call->in, call->x.data, i, neutral.x);
            if (c->takes && is_recipe(c))
                break; /* they all have one domain */
        }
    }
}

static bool has_call(const candidate *item) {
    return item->takes && ref_call_in_domain(&item->view);
}

static bool gives(const candidate *item, const ref_result *actual) {
    ref_result expected = result_of(&item->view);
    const bool same = result_judge(&item->view, &expected, actual, true).count == 0;
    result_free(&expected);
    return same;
}

static bool element_separates(candidates list, ref_terms terms) {
    const candidate *last = NULL;
    set_current_element(list, &terms);
    for (const candidate *c = list.begin; c < list.end; c++) {
        if (c->has_output && last && !same_value(c->output, last->output))
            return true;
        last = c->has_output ? c : last;
    }
    return false;
}

bool call_separates(candidates list, const ref_call *call) {
    bool separates = false;
    set_current_call(list, call);
    if (ref_is_elementwise(call->op)) {
        for (size_t i = 0; i < call->x.count && !separates; i++)
            separates = element_separates(list, ref_element_terms(call, i));
        return separates;
    }
    for (const candidate *a = list.begin; a < list.end && !separates; a++) {
        if (!has_call(a))
            continue;
        ref_result result = result_of(&a->view);
        for (const candidate *b = a + 1; b < list.end; b++)
            separates |= has_call(b) && !gives(b, &result);
        result_free(&result);
    }
    return separates;
}

void judge_element(candidates list, size_t index, const ref_terms *terms, double y) {
    set_current_element(list, terms);
    for (candidate *c = list.begin; c < list.end; c++) {
        c->compared += c->has_output;
        if (!c->has_output || element_agrees(&c->view, terms, c->output, y))
            continue;
        if (c->wrong++ == 0)
            c->first_wrong = (wrong_element){index, terms->x, y};
        c->takes = !was_given_up(c);
    }
}

void judge_call(candidates list, const ref_call *call, const ref_result *actual) {
    const bool by_element = actual && ref_is_elementwise(call->op);
    set_current_call(list, call);
    for (size_t i = 0; by_element && i < call->x.count; i++) {
        const ref_terms terms = ref_element_terms(call, i);
        judge_element(list, i, &terms, ref_get(&actual->y, i));
    }
    for (candidate *c = list.begin; c < list.end; c++) {
        if (!by_element && has_call(c)) {
            c->compared++;
            c->wrong += !actual || !gives(c, actual);
        }
        if (c->wrong && !c->counterexample.variant)
            c->counterexample = call_copy(&c->view);
    }
}

#include "check/identify/candidates.h"

#include <stdlib.h>

candidates candidates_of(ref_op op) {
    const ref_op_info *info = ref_op_of(op);
    candidate *items = allocate(info->variant_count, sizeof *items);
    for (size_t i = 0; i < info->variant_count; i++)
        items[i] = (candidate){.variant = &info->variants[i], .is_active = true};
    return (candidates){items, items + info->variant_count};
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

candidate *nearest_candidate(candidates list, candidates earlier) {
    candidate *nearest = NULL;
    double least = 2;
    size_t longest = 0;
    for (candidate *c = list.begin, *before = earlier.begin; c < list.end; c++, before++) {
        const double share = c->compared ? (double)c->wrong / (double)c->compared : 3;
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
        any |= c->takes = c->is_active && ref_accepts(&c->view);
    }
    return any;
}

static bool has_element(const candidate *item, const ref_terms *terms) {
    /* From a ratio of 2^30 on, the dialects differ in their limits and not in their rounding. */
    if (item->view.op == REF_REQUANTIZE && terms->scale >= terms->out_scale * 0x1p30)
        return false;
    return item->takes && ref_element_in_domain(&item->view, terms);
}

void set_current_element(candidates list, const ref_terms *terms) {
    for (candidate *c = list.begin; c < list.end; c++) {
        c->has_output = has_element(c, terms);
        c->output = c->has_output ? ref_y(&c->view, terms, NULL) : 0;
    }
}

void keep_to_common_domain(candidates list, ref_call *call) {
    set_current_call(list, call);
    for (size_t i = 0; ref_is_elementwise(call->op) && i < call->x.count; i++) {
        const ref_terms terms = ref_element_terms(call, i);
        ref_terms neutral = terms;
        neutral.x = ref_neutral_input(call, &terms);
        for (const candidate *c = list.begin; c < list.end; c++)
            if (!has_element(c, &terms) && has_element(c, &neutral))
                ref_store(call->in, call->x.data, i, neutral.x);
    }
}

static bool has_call(const candidate *item) {
    return item->takes && ref_call_in_domain(&item->view);
}

static bool gives(const candidate *item, const ref_result *actual) {
    ref_result expected = result_of(&item->view);
    const bool same = result_compare(&expected, actual, true).count == 0;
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
        if (c->has_output && !same_value(c->output, y) && c->wrong++ == 0)
            c->first_wrong = (wrong_element){index, terms->x, y};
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

#include "check/identify/scores.h"

#include "check/quantities.h"
#include "generate/generate.h"

dialect_set dialects_of(ref_op op) {
    dialect_set set = 0;
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++)
        set |= (dialect_set)ref_has_dialect(op, dialect) << dialect;
    return set;
}

bool set_has(dialect_set set, ref_dialect dialect) {
    return set >> dialect & 1;
}

ref_call in_dialect(const ref_call *call, ref_dialect dialect) {
    ref_call view = *call;
    view.dialect = dialect;
    return view;
}

dialect_set dialects_taking(const ref_call *call, dialect_set among) {
    dialect_set set = 0;
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++) {
        const ref_call view = in_dialect(call, dialect);
        if (set_has(among, dialect) && !ref_refusal(&view))
            set |= 1U << dialect;
    }
    return set;
}

static dialect_set domains_having(const ref_call *call, dialect_set among, const ref_params *params,
                                  double x) {
    /* From 2^30 on, the splits differ in their limits and not in their rounding. */
    if (call->op == REF_REQUANTIZE && params->scale >= call->out_scale * 0x1p30)
        return 0;
    dialect_set set = 0;
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++) {
        const ref_call view = in_dialect(call, dialect);
        if (set_has(among, dialect) && domain_has_element(&view, params, x))
            set |= 1U << dialect;
    }
    return set;
}

dialect_set outputs_of(const ref_call *call, dialect_set among, const ref_params *params, double x,
                       double outputs[REF_DIALECT_COUNT]) {
    const dialect_set inside = domains_having(call, among, params, x);
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++) {
        const ref_call view = in_dialect(call, dialect);
        if (set_has(inside, dialect))
            outputs[dialect] = ref_element(&view, params, x, NULL);
    }
    return inside;
}

static const ref_params *params_of(const ref_call *call, size_t element) {
    return &call->params[ref_channel_of(call, element)];
}

void keep_to_common_domain(ref_call *call, dialect_set among) {
    if (!op_takes_params(call->op))
        return;
    const dialect_set taking = dialects_taking(call, among);
    const size_t count = ref_element_count(call);
    for (size_t i = 0; i < count; i++) {
        const ref_params *params = params_of(call, i);
        const double nothing = call->op == REF_QUANTIZE ? 0 : params->zero_point;
        const dialect_set lacking =
            taking & ~domains_having(call, taking, params, ref_load(call->in, call->x, i));
        if (domains_having(call, lacking, params, nothing))
            ref_store(call->in, call->x, i, nothing);
    }
}

/* False if the call lies outside the dialect's domain. */
static bool evaluate_inside(const ref_call *call, ref_dialect dialect, ref_result *result) {
    const ref_call view = in_dialect(call, dialect);
    return domain_has_call(&view) && !ref_evaluate(&view, result);
}

/* Compares the fields that every dialect gives, which leaves out ONE's nudged limits. */
static bool results_differ(const ref_call *call, const ref_result *a, const ref_result *b) {
    const ref_call view = in_dialect(call, REF_TFLITE);
    return result_compare(&view, a, b, true).count > 0;
}

static dialect_set judge_whole(dialect_scores *self, const ref_call *call, dialect_set among,
                               const ref_result *actual) {
    dialect_set wrong = 0;
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++) {
        ref_result expected = result_allocate(call);
        if (set_has(among, dialect) && evaluate_inside(call, dialect, &expected)) {
            const bool is_wrong = !actual || results_differ(call, &expected, actual);
            self->compared[dialect]++;
            self->wrong[dialect] += is_wrong;
            wrong |= (dialect_set)is_wrong << dialect;
        }
        result_free(&expected);
    }
    return wrong;
}

dialect_set scores_judge_element(dialect_scores *self, const ref_call *call, dialect_set among,
                                 const ref_params *params, double x, double y) {
    double outputs[REF_DIALECT_COUNT];
    const dialect_set inside = outputs_of(call, among, params, x, outputs);
    dialect_set wrong = 0;
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++) {
        if (!set_has(inside, dialect))
            continue;
        const bool is_wrong = !same_value(outputs[dialect], y);
        self->compared[dialect]++;
        self->wrong[dialect] += is_wrong;
        wrong |= (dialect_set)is_wrong << dialect;
    }
    return wrong;
}

dialect_set scores_judge(dialect_scores *self, const ref_call *call, dialect_set among,
                         const ref_result *actual) {
    const dialect_set taking = dialects_taking(call, among);
    if (!actual || !op_takes_params(call->op))
        return judge_whole(self, call, taking, actual);
    const size_t count = ref_element_count(call);
    dialect_set wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong |=
            scores_judge_element(self, call, taking, params_of(call, i),
                                 ref_load(call->in, call->x, i), ref_load(call->out, actual->y, i));
    return wrong;
}

static bool element_separates(const ref_call *call, dialect_set among, size_t index) {
    double outputs[REF_DIALECT_COUNT];
    const dialect_set inside = outputs_of(call, among, params_of(call, index),
                                          ref_load(call->in, call->x, index), outputs);
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++)
        if (set_has(inside, dialect) &&
            !same_value(outputs[dialect], outputs[__builtin_ctz(inside)]))
            return true;
    return false;
}

bool call_separates(const ref_call *call, dialect_set among) {
    const dialect_set taking = dialects_taking(call, among);
    bool separates = false;
    if (op_takes_params(call->op)) {
        for (size_t i = 0; i < ref_element_count(call) && !separates; i++)
            separates = element_separates(call, taking, i);
        return separates;
    }
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT && !separates; dialect++) {
        ref_result result = result_allocate(call);
        separates = set_has(taking, dialect) && evaluate_inside(call, dialect, &result) &&
                    judge_whole(&(dialect_scores){0}, call, taking, &result);
        result_free(&result);
    }
    return separates;
}

dialect_set scores_matches(const dialect_scores *self) {
    dialect_set set = 0;
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++)
        if (self->compared[dialect] && !self->wrong[dialect])
            set |= 1U << dialect;
    return set;
}

dialect_set scores_nearest(const dialect_scores *self) {
    dialect_set set = 0;
    double least = 1;
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++) {
        if (self->compared[dialect] == 0)
            continue;
        const double share = (double)self->wrong[dialect] / (double)self->compared[dialect];
        if (share < least) {
            least = share;
            set = 0;
        }
        if (share == least)
            set |= 1U << dialect;
    }
    return set;
}

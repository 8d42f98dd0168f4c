/* Tells a wrong accumulator from a wrong requantization.
 *
 * The accumulator does not depend on the scales, the output's zero point or the clamp. So the same
 * inputs, weights and bias are sent again with others of those. Each dialect's requantization is
 * monotonic, so each answer leaves an interval of accumulators that would give it. If no value lies
 * in all the intervals, no accumulator explains the answers, and the requantization is wrong. If
 * one value that is not the right one explains many wrong answers, the accumulator is wrong. */
#include "check/explain.h"
#include "check/layers/layers.h"

#include <math.h>

enum { AIMED_QUESTIONS = 96, FEWEST_WRONG = 3, LEVEL = 40, COSTLY_LAYER = 4096 };
enum { WHOLE_AVERAGES = 64, SMALL_WINDOW = 32 };

static const ref_interval any_sum = {-0x1p48, 0x1p48};

typedef struct inquiry {
    target *judged;
    const generator_options *options;
    const trial *finding;
    size_t focus, answers, wrong;
    ref_interval sums; /* those that give every answer so far; the bias is not part of them */
    ref_interval wrong_ratios;
    double last_ratio;
    bool answers_vary;
    rng random;
} inquiry;

/* What the ratio is applied to. A mean's sum still has the zero points in it. */
static double accumulator_of(const ref_call *call, const ref_terms *terms) {
    return terms->sum + (call->bias.data ? terms->bias : -terms->count * terms->zero_point);
}

/* The least of `sums` that gives at least `y`, or the one after them all. */
static double first_reaching(const ref_call *call, ref_terms terms, ref_interval sums, double y) {
    double low = sums.min, high = sums.max + 1;
    while (low < high) {
        terms.sum = floor((low + high) / 2);
        if (ref_y(call, &terms, NULL) >= y)
            high = terms.sum;
        else
            low = terms.sum + 1;
    }
    return low;
}

static void learn_from(inquiry *self, const trial *answered) {
    const ref_terms terms = ref_element_terms(&answered->call, self->focus);
    const double y = ref_get(&answered->actual.y, self->focus);
    self->sums = (ref_interval){first_reaching(&answered->call, terms, self->sums, y),
                                first_reaching(&answered->call, terms, self->sums, y + 1) - 1};
    const double ratio = terms.scale * terms.w_scale / terms.out_scale;
    const bool is_new = ratio != self->last_ratio; /* flags may leave no other */
    self->last_ratio = ratio;
    self->answers += is_new;
    if (is_new && y != ref_get(&answered->expected.y, self->focus)) {
        self->wrong++;
        self->wrong_ratios = (ref_interval){fmin(self->wrong_ratios.min, ratio),
                                            fmax(self->wrong_ratios.max, ratio)};
    }
    self->answers_vary |= y != ref_get(&self->finding->actual.y, self->focus);
}

/* Leaves a slot as it is if the options fix it, and keeps to their bounds and the domain's. */
static void set_if_free(const inquiry *self, ref_call *call, ref_field slot, double value) {
    const constraint *wanted = &self->options->within.fields[slot];
    const ref_interval domain = ref_domain_bounds(call, slot);
    value = fmax(value, fmax(wanted->bounds.min, domain.min));
    value = fmin(value, fmin(wanted->bounds.max, domain.max));
    for (size_t i = 0; !wanted->count && i < call->slots[slot].count; i++)
        ref_put(&call->slots[slot], i, value);
}

static ref_call without_clamp(const inquiry *self, const ref_call *layer) {
    const constraint *wanted = self->options->within.fields;
    ref_call call = call_copy(layer);
    if (!wanted[REF_OUT_MIN].count && !wanted[REF_OUT_MAX].count)
        call_remove(&call, REF_OUT_MIN);
    return call;
}

static trial send_if_allowed(const inquiry *self, ref_call call) {
    return options_allow(self->options, &call) ? trial_run(self->judged, call, &self->finding->how)
                                               : (trial){.call = call, .outcome = OUTCOME_SKIPPED};
}

/* Sends the layer at about this ratio. */
static trial ask(inquiry *self, const ref_call *layer, double ratio) {
    ref_call call = without_clamp(self, layer);
    set_if_free(self, &call, REF_OUT_ZERO_POINT,
                (call.out == REF_U8 ? 128 : 0) + (double)rng_between(&self->random, -3, 3));
    static const ref_field scales[] = {REF_W_SCALE, REF_OUT_SCALE, REF_SCALE};
    for (size_t i = 0; i < 3; i++)
        set_if_free(self, &call, scales[i], 1);
    for (size_t i = 0; i < 3; i++) { /* each makes up for what those before it could not */
        const ref_terms terms = ref_element_terms(&call, self->focus);
        const double factor =
            ratio * terms.out_scale / terms.scale * (call.w.data ? 1 / terms.w_scale : terms.count);
        if (fabs(factor - 1) > 0x1p-20)
            set_if_free(self, &call, scales[i],
                        terms.slots[scales[i]] *
                            (scales[i] == REF_OUT_SCALE ? 1 / factor : factor));
    }
    return send_if_allowed(self, call);
}

/* False if the target failed, since each further question might then cost a timeout. */
static bool ask_and_learn(inquiry *self, double ratio) {
    trial asked = ask(self, &self->finding->call, ratio);
    const outcome ending = asked.outcome;
    if (ending == OUTCOME_ANSWERED)
        learn_from(self, &asked);
    trial_free(&asked);
    return ending != OUTCOME_FAILED && ending != OUTCOME_BROKEN;
}

/* Powers of two read the leading bits of any accumulator. The other ratios put a step of the output
 * beside the right accumulator, and so read its last bits. */
static void read_accumulator(inquiry *self, double right) {
    const int aimed = data_size(&self->finding->call) > COSTLY_LAYER ? 8 : AIMED_QUESTIONS;
    bool can_go_on = true;
    for (int shift = 0; shift < 32 && can_go_on; shift++)
        can_go_on = ask_and_learn(self, ldexp(1, -shift));
    for (int i = 0; i < aimed && can_go_on; i++) {
        const double beside = fmax(fabs(right) + 4 * rng_unit(&self->random) - 2, 0.5);
        const double level = (double)rng_below(&self->random, (uint64_t)fmin(beside, 100)) + 0.5;
        can_go_on = ask_and_learn(self, level / beside);
    }
}

/* A ratio that is always too large would look like an accumulator that is. This rules that out, by
 * a right answer for a plain accumulator: the bias alone, or else equal inputs without a bias. */
static bool scales_rightly(inquiry *self, bool by_bias) {
    ref_call plain = call_copy(&self->finding->call);
    const double zero_point = ref_get(&plain.zero_point, 0);
    const double offset = by_bias ? 0 : zero_point + 4 > ref_range_of(plain.in).max ? -4 : 4;
    for (size_t i = 0; i < plain.x.count; i++)
        ref_put(&plain.x, i, zero_point + offset);
    if (by_bias && plain.w.data)
        layer_clear_products(&plain);
    for (size_t i = 0; i < plain.bias.count; i++)
        ref_put(&plain.bias, i, by_bias ? LEVEL : 0);
    for (size_t i = 0; !by_bias && i < plain.w.count; i++)
        ref_put(&plain.w, i, ref_get(&plain.w_zero_point, 0) == 1 ? 2 : 1);
    const ref_terms terms = ref_element_terms(&plain, self->focus);
    const double accumulator = fabs(accumulator_of(&plain, &terms));
    trial asked = ask(self, &plain, LEVEL / fmax(accumulator, 1));
    const bool is_right =
        accumulator > 0 && asked.outcome == OUTCOME_ANSWERED &&
        ref_get(&asked.actual.y, self->focus) == ref_get(&asked.expected.y, self->focus);
    trial_free(&asked);
    call_free(&plain);
    return is_right;
}

static bool settle_by_scales(FILE *out, inquiry *self) {
    const ref_call *call = &self->finding->call;
    const ref_terms terms = ref_element_terms(call, self->focus);
    learn_from(self, self->finding);
    read_accumulator(self, accumulator_of(call, &terms));
    if (self->sums.min > self->sums.max) {
        if (self->answers_vary)
            fprintf(out, "the requantization: no one accumulator gives its answers at %zu scales\n",
                    self->answers);
        return self->answers_vary;
    }
    if (self->wrong < FEWEST_WRONG || self->wrong_ratios.max < 2 * self->wrong_ratios.min ||
        !(scales_rightly(self, true) || scales_rightly(self, false)))
        return false;
    fprintf(out, "the accumulator: its answers at %zu scales are right for %.0f", self->answers,
            self->sums.min + terms.bias);
    if (self->sums.max > self->sums.min)
        fprintf(out, "..%.0f", self->sums.max + terms.bias);
    fprintf(out, ", not for %.0f\n", terms.sum + terms.bias);
    return true;
}

/* Makes the inputs differ by multiples of n, so that any n of them have a whole average. */
static void make_averages_whole(ref_call *call, double n) {
    const double first = ref_get(&call->x, 0);
    for (size_t i = 1; i < call->x.count; i++)
        ref_put(&call->x, i, first + trunc((ref_get(&call->x, i) - first) / n) * n);
}

/* A pool may have no scales to vary. But a whole average needs no rounding, so one that is off by
 * more than a step has a wrong sum or count. In a large window such inputs are too alike to clear
 * the sum. */
static bool settle_by_whole_averages(FILE *out, inquiry *self) {
    const double n = ref_element_terms(&self->finding->call, self->focus).count;
    double largest_error = 0;
    bool can_go_on = true;
    for (int i = 0; i < WHOLE_AVERAGES && can_go_on; i++) {
        ref_call call = without_clamp(self, &self->finding->call);
        set_if_free(self, &call, REF_OUT_SCALE, ref_get(&call.scale, 0));
        set_if_free(self, &call, REF_OUT_ZERO_POINT, ref_get(&call.zero_point, 0));
        if (i > 0)
            generate_values(&self->random, true, &call);
        make_averages_whole(&call, n);
        trial asked = send_if_allowed(self, call);
        can_go_on = asked.outcome != OUTCOME_FAILED && asked.outcome != OUTCOME_BROKEN;
        if (asked.outcome == OUTCOME_ANSWERED) {
            self->answers++;
            largest_error = fmax(largest_error, fabs(ref_get(&asked.actual.y, self->focus) -
                                                     ref_get(&asked.expected.y, self->focus)));
        }
        trial_free(&asked);
    }
    const bool sums_rightly =
        largest_error == 0 && self->answers == WHOLE_AVERAGES && n <= SMALL_WINDOW;
    if (sums_rightly)
        fprintf(out, "the requantization: %zu averages that need no rounding are right\n",
                self->answers);
    else if (largest_error > 1)
        fprintf(out,
                "the accumulator: a sum or count is wrong, since a whole average is off by %.0f\n",
                largest_error);
    return sums_rightly || largest_error > 1;
}

void explain_stage(FILE *out, target *judged, const generator_options *options,
                   const trial *finding) {
    const ref_op op = finding->call.op;
    const bool is_pool = op == REF_AVERAGE_POOL2D;
    if (!ref_has_weights(op) && op != REF_MEAN && !is_pool)
        return;
    inquiry self = {judged,          options,
                    finding,         trial_focus(finding),
                    .sums = any_sum, .wrong_ratios = {INFINITY, 0}};
    fprintf(out, EXPLAIN_LABEL, "at fault");
    if (!(is_pool ? settle_by_whole_averages : settle_by_scales)(out, &self))
        fputs("cannot tell: further questions did not settle which stage is wrong\n", out);
}

/* Finds the region of a fault from fresh calls. Each trait's values are sorted into bins between
 * round numbers. From the finding's bin, a bound moves outwards until it meets so many right
 * outputs that the fault must have ended. The trait that then tells most is bounded, and this
 * repeats on the outputs that are left, until about half of them are wrong. */
#include "check/case_source.h"
#include "known/known.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_CALLS = 12000,
    ENOUGH_WRONG_CALLS = 500,
    MOST_OUTPUTS = 400000,
    MOST_SECONDS = 60,
    CALL_ELEMENTS = 140
};

/* The round numbers are 1, 2 and 5 times a power of ten, with either sign, and 0. */
enum { LEAST_POWER = -45, GREATEST_POWER = 38, MOST_MARKS = 6 * 84 + 2 };

/* Bin 2k + 1 holds mark k alone, and bin 2k what lies just below it. The last bin is for NaN. */
enum { NAN_BIN = 2 * MOST_MARKS + 1, BIN_COUNT };

/* A bin is part of the fault unless it is wrong this many times more rarely. The fault has ended
 * where it would have given END_EVIDENCE wrong outputs, and a bound leaves room for MARGIN. */
enum { RARER = 50, END_EVIDENCE = 20, MARGIN = 3 };

typedef struct marks {
    double values[MOST_MARKS];
    size_t count;
} marks;

typedef struct output {
    uint16_t bins[TRAIT_OFF_BY];
    bool is_wrong;
} output;

typedef struct sample {
    marks marks[TRAIT_OFF_BY];
    output *outputs; /* the first is the finding's */
    size_t count;
    bool is_off_by_one;
} sample;

typedef struct counts {
    double all, wrong;
} counts;

typedef struct bin_range {
    int first, last;
} bin_range;

static int compare_values(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A fault may need one very value of an integer parameter, such as the multiplier 1<<30. */
static void set_marks(marks *self, size_t trait, double found) {
    self->count = 1;
    for (int power = LEAST_POWER; power <= GREATEST_POWER; power++) {
        for (const char *digit = "125"; *digit; digit++) {
            message text;
            message_set(&text, "%ce%d", *digit, power);
            self->values[self->count++] = strtod(text.text, NULL);
            self->values[self->count++] = -strtod(text.text, NULL);
        }
    }
    if (trait < REF_X && found == floor(found) && fabs(found) <= 0x1p31)
        self->values[self->count++] = found;
    qsort(self->values, self->count, sizeof *self->values, compare_values);
}

static uint16_t bin_of(const marks *self, double value) {
    size_t low = 0, high = self->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (self->values[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    const bool is_mark = low < self->count && self->values[low] == value;
    return (uint16_t)(isnan(value) ? NAN_BIN : 2 * low + is_mark);
}

static ref_interval bounds_of(const marks *self, bin_range bins) {
    const size_t last = (size_t)bins.last / 2;
    return (ref_interval){bins.first ? self->values[(bins.first - 1) / 2] : -INFINITY,
                          last < self->count ? self->values[last] : INFINITY};
}

static void add_output(sample *self, const traits *values, bool is_wrong) {
    output *added = &self->outputs[self->count++];
    added->is_wrong = is_wrong;
    for (size_t trait = 0; trait < TRAIT_OFF_BY; trait++)
        added->bins[trait] = bin_of(&self->marks[trait], values->of[trait]);
}

/* Outputs that are wrong in another way belong to another fault, and are left out. Returns
 * whether the call shows this one. */
static bool add_call(sample *self, const trial *done, const trial *finding) {
    const bool has_failed = done->outcome != OUTCOME_ANSWERED;
    const bool is_alike = done->outcome == finding->outcome &&
                          (!has_failed || is_same_failure(finding->why.text, done->why.text));
    bool shows_fault = false;
    for (size_t i = 0; (is_alike || !has_failed) && i < ref_output_count(&done->call) &&
                       self->count < MOST_OUTPUTS;
         i++) {
        const traits values = traits_of(done, i);
        const bool is_wrong =
            has_failed || !same_value(ref_get(&done->expected.y, i), ref_get(&done->actual.y, i));
        if (is_wrong && !(is_alike && (values.of[TRAIT_OFF_BY] <= 1) == self->is_off_by_one))
            continue;
        add_output(self, &values, is_wrong);
        shows_fault |= is_wrong;
    }
    return shows_fault;
}

/* A failed call does not say which element was to blame, so those calls are kept short. */
static void send_calls(sample *self, target *judged, const generator_options *options,
                       const trial *finding) {
    case_source cases = {.options = *options};
    support *within = &cases.options.within;
    narrow_to_kind(within, kind_of(&finding->call));
    const size_t found = finding->call.x.count;
    if (finding->outcome != OUTCOME_ANSWERED)
        within->max_elements = found;
    else if (!support_channel_count(within))
        support_shorten(within, 2 * found > CALL_ELEMENTS ? 2 * found : CALL_ELEMENTS);
    const double deadline = seconds_now() + MOST_SECONDS;
    ref_call call;
    message ignored;
    bool can_go_on = true;
    size_t wrong_calls = 0;
    while (can_go_on && cases.total.judged < MOST_CALLS && self->count < MOST_OUTPUTS &&
           seconds_now() < deadline && case_source_next(&cases, &call, &ignored)) {
        trial done = trial_run(judged, call, &finding->how);
        wrong_calls += add_call(self, &done, finding);
        can_go_on = case_source_count(&cases, &done, &ignored) && wrong_calls < ENOUGH_WRONG_CALLS;
        trial_free(&done);
    }
}

/* The last bin in the direction `step` that the bound takes in. `fault` counts the bins so far. A
 * fault in rounding spares some values, such as ties that go the right way, so it crosses gaps. */
static int extend(const counts *bins, int from, int step, bool crosses_gaps, counts *fault) {
    int last = from;
    counts since = {0};
    for (int bin = from + step; bin >= 0 && bin < NAN_BIN; bin += step) {
        const double rate = fault->wrong / fault->all;
        since.all += bins[bin].all;
        since.wrong += bins[bin].wrong;
        if (bins[bin].wrong > 0 && bins[bin].wrong * RARER >= rate * bins[bin].all) {
            *fault = (counts){fault->all + since.all, fault->wrong + since.wrong};
            since = (counts){0};
        }
        if (since.all * rate >= END_EVIDENCE && !crosses_gaps)
            break;
        last = since.all * rate < MARGIN ? bin : last;
    }
    return last;
}

/* How much a bound on this trait tells: the wrong outputs that it keeps, times the bits that it
 * adds to the odds that an output is wrong. It is 0 unless the bound leaves out many right ones. */
static double bound_trait(const sample *self, size_t trait, counts whole, bin_range *range) {
    counts bins[BIN_COUNT] = {{0}};
    for (const output *at = self->outputs; at < self->outputs + self->count; at++) {
        bins[at->bins[trait]].all++;
        bins[at->bins[trait]].wrong += at->is_wrong;
    }
    const int own = self->outputs->bins[trait];
    if (own == NAN_BIN)
        return 0;
    counts fault = bins[own], kept = {0};
    range->first = extend(bins, own, -1, self->is_off_by_one, &fault);
    range->last = extend(bins, own, 1, self->is_off_by_one, &fault);
    for (int bin = range->first; bin <= range->last; bin++)
        kept = (counts){kept.all + bins[bin].all, kept.wrong + bins[bin].wrong};
    if (kept.all - kept.wrong > 0.6 * (whole.all - whole.wrong))
        return 0;
    return kept.wrong * log2(kept.wrong / kept.all * whole.all / whole.wrong);
}

/* Bounds one more trait, and drops the outputs beyond it. False if none is worth that. */
static bool narrow(sample *self, region *where) {
    counts whole = {(double)self->count, 0};
    for (size_t i = 0; i < self->count; i++)
        whole.wrong += self->outputs[i].is_wrong;
    size_t best = 0;
    double best_gain = 0;
    bin_range best_range = {0};
    for (size_t trait = 0; trait < TRAIT_OFF_BY && 2 * whole.wrong < whole.all; trait++) {
        bin_range range = {0};
        const double gain = bound_trait(self, trait, whole, &range);
        if (gain > best_gain) {
            best = trait;
            best_gain = gain;
            best_range = range;
        }
    }
    if (best_gain == 0)
        return false;
    const ref_interval whole_range = {best >= TRAIT_MAGNITUDE ? 0 : -INFINITY, INFINITY};
    const ref_interval old = where->is_bounded[best] ? where->bounds[best] : whole_range;
    const ref_interval new = bounds_of(&self->marks[best], best_range);
    where->bounds[best] = (ref_interval){fmax(old.min, new.min), fmin(old.max, new.max)};
    where->is_bounded[best] = true;
    size_t kept = 0;
    for (const output *at = self->outputs; at < self->outputs + self->count; at++)
        if (at->bins[best] >= best_range.first && at->bins[best] <= best_range.last)
            self->outputs[kept++] = *at;
    self->count = kept;
    return true;
}

region region_around(target *judged, const generator_options *options, const trial *finding,
                     double *share) {
    const traits found = traits_of(finding, trial_focus(finding));
    region where = {0};
    where.is_bounded[TRAIT_OFF_BY] = found.of[TRAIT_OFF_BY] <= 1;
    where.bounds[TRAIT_OFF_BY] = (ref_interval){0, 1};
    where.is_bounded[TRAIT_CHANNELS] = found.of[TRAIT_CHANNELS] > 1;
    where.bounds[TRAIT_CHANNELS] = (ref_interval){2, INFINITY};

    sample *self = allocate(1, sizeof *self);
    self->outputs = allocate(MOST_OUTPUTS, sizeof *self->outputs);
    for (size_t trait = 0; trait < TRAIT_OFF_BY; trait++)
        set_marks(&self->marks[trait], trait, found.of[trait]);
    add_output(self, &found, true);
    self->is_off_by_one = where.is_bounded[TRAIT_OFF_BY];
    send_calls(self, judged, options, finding);
    const size_t sent = self->count;
    while (narrow(self, &where))
        continue;
    *share = (double)self->count / (double)sent;
    free(self->outputs);
    free(self);
    return where;
}

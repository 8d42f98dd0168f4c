#include "check/identify/formats.h"

/* A format gets its share of the cases, but at least this many. A dialect is given up once the
 * target has skipped so many of its cases without an answer, and a match rests on enough answers.
 */
enum { FEWEST_CASES = 300, MOST_SKIPS = 24, FEWEST_COMPARED = 20 };

/* Most calls are short, which is quick; every so often one has whole groups of blocks. */
enum { USUAL_BLOCKS = 4, LONG_PERIOD = 16 };

typedef struct format_inquiry {
    block_identification *whole;
    format_identity *identity;
    size_t skips[MAX_DIALECTS]; /* in a row, of the cases drawn for each dialect */
} format_inquiry;

static bool is_open(const format_inquiry *self, const candidate *item) {
    return item->is_active && self->skips[item - self->identity->dialects.begin] < MOST_SKIPS &&
           !self->whole->breaks_on[ref_has_bytes(item->variant)];
}

/* A dialect's domain says what a kernel that follows it must answer, so cases are drawn for those
 * that still may match. If there is none, they are drawn for any, to find the nearest. */
static candidate *draw_dialect(format_inquiry *self) {
    const candidates list = self->identity->dialects;
    unsigned weights[MAX_DIALECTS] = {0}, total = 0;
    for (int pass = 0; pass < 2 && total == 0; pass++)
        for (const candidate *c = list.begin; c < list.end; c++)
            total += weights[c - list.begin] = is_open(self, c) && (pass == 1 || !c->wrong);
    return total ? list.begin + RNG_WEIGHTED(&self->whole->random, weights) : NULL;
}

/* A program that is written for one way of holding blocks may well exit on the other, or answer in
 * its own. False if it has broken on both, or on one that it had answered. */
static bool forgive_breakage(block_identification *self, const trial *asked) {
    const bool has_bytes = ref_has_bytes(asked->call.variant);
    self->breaks_on[has_bytes] = true;
    return !self->has_answered[has_bytes] && !self->breaks_on[!has_bytes];
}

static bool ask(format_inquiry *self, size_t *skips, ref_call call, message *error) {
    block_identification *whole = self->whole;
    trial asked = {.call = call, .actual = result_allocate(&call)};
    asked.outcome = target_run(whole->judged, &call, NULL, &asked.actual, &asked.why);
    bool can_go_on = true;
    if (asked.outcome == OUTCOME_ANSWERED || asked.outcome == OUTCOME_FAILED) {
        const bool is_answered = asked.outcome == OUTCOME_ANSWERED;
        if (!is_answered && whole->failed_calls++ == 0)
            whole->first_failure = asked.why;
        judge_call(self->identity->dialects, &call, is_answered ? &asked.actual : NULL);
        whole->has_answered[ref_has_bytes(call.variant)] |= is_answered;
        self->identity->answered++;
        whole->answered++;
        *skips = 0;
    } else {
        can_go_on = asked.outcome != OUTCOME_BROKEN || forgive_breakage(whole, &asked);
        *error = whole->last_skip = asked.why;
        whole->skipped++;
        ++*skips;
    }
    trial_free(&asked);
    return can_go_on;
}

static bool identify_format(format_inquiry *self, ref_block_format format, size_t cases,
                            message *error) {
    const candidates list = self->identity->dialects;
    const candidate *drawn = NULL;
    for (size_t turn = 1; self->identity->answered < cases && (drawn = draw_dialect(self));
         turn++) {
        generator_options options = self->whole->options;
        options.variant = drawn->variant;
        options.within.formats = REF_BIT(format);
        if (turn % LONG_PERIOD)
            support_shorten(&options.within, USUAL_BLOCKS * ref_block_format_of(format)->length);
        size_t *skips = &self->skips[drawn - list.begin];
        ref_call call;
        if (!generate_call(&self->whole->random, &options, &call, &self->whole->last_skip))
            *skips = MOST_SKIPS;
        else if (!ask(self, skips, call, error))
            return false;
    }
    for (candidate *c = list.begin; c < list.end; c++)
        if (c->compared < FEWEST_COMPARED && !c->wrong)
            c->compared = 0;
    return true;
}

bool identify_blocks(block_identification *self, message *error) {
    const ref_op op = self->options.op;
    const constraint fixed = self->options.within.fields[REF_FORMAT];
    const size_t share = self->cases / (fixed.count ? 1 : REF_FORMAT_COUNT - 1);
    for (ref_block_format format = REF_NO_FORMAT + 1; format < REF_FORMAT_COUNT; format++) {
        if (!ref_set_has(self->options.within.formats, format) ||
            (fixed.count && fixed.values[0] != format))
            continue;
        format_inquiry inquiry = {self, &self->formats[format], {0}};
        const candidates list = inquiry.identity->dialects = candidates_of(op);
        for (candidate *c = list.begin; c < list.end; c++)
            c->is_active = ref_set_has(ref_formats_of(op, c->variant), format);
        if (!identify_format(&inquiry, format, share > FEWEST_CASES ? share : FEWEST_CASES, error))
            return false;
    }
    return self->answered > 0 ||
           message_fail(error, "nothing was compared: %s", self->last_skip.text);
}

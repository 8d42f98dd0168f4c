#include "rig.h"

#include "case/classes.h"
#include "case/json.h"
#include "check/explain.h"
#include "generate/generate.h"
#include "target/translate.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { TABLE_LENGTH = 256, DIRECT_RUN = 512 };
enum { SEED = 1, MAX_TARGETS = 16, CALLS_PER_TYPE_PAIR = 3, TRIES_PER_CALL = 1000 };

typedef struct rig {
    target *targets[MAX_TARGETS];
    json_t *records[MAX_TARGETS]; /* each target's cases by test, and classes by kernel */
    size_t target_count;
    const char *record_path;
    const char *test;
} rig;

int rig_open(void **state) {
    rig *self = *state = allocate(1, sizeof *self);
    self->record_path = getenv("EXACTQ_VALUE_COVERAGE");
    for (size_t i = 0; i < target_count(); i++) {
        target_listing listing = target_describe(i);
        if (!listing.is_isa)
            continue;
        target *opened = listing.available ? target_open(listing.name, &listing.why_not) : NULL;
        if (opened) {
            self->records[self->target_count] = json_pack("{s{} s{}}", "tests", "kernels");
            self->targets[self->target_count++] = opened;
            continue;
        }
        print_message("%s: not run: %s\n", listing.name, listing.why_not.text);
        if (listing.available || target_is_required(&listing))
            return -1;
    }
    return 0;
}

int rig_close(void **state) {
    rig *self = *state;
    json_t *targets = json_object();
    for (size_t i = 0; i < self->target_count; i++) {
        json_object_set_new(targets, self->targets[i]->name, self->records[i]);
        target_close(self->targets[i]);
    }
    json_t *record = json_pack("{si so}", "seed", SEED, "targets", targets);
    const int status = self->record_path ? json_dump_file(record, self->record_path, 0) : 0;
    json_decref(record);
    free(self);
    return status;
}

static void count(json_t *counts, const char *key) {
    json_object_set_new(counts, key,
                        json_integer(json_integer_value(json_object_get(counts, key)) + 1));
}

static json_t *counts_of(json_t *record, const char *kernel) {
    json_t *kernels = json_object_get(record, "kernels");
    if (!json_object_get(kernels, kernel))
        json_object_set_new(kernels, kernel, json_object());
    return json_object_get(kernels, kernel);
}

static void count_classes(json_t *counts, uint32_t classes, const char *tail) {
    for (input_class which = 0; which < CLASS_COUNT; which++)
        if (classes >> which & 1)
            count(counts, class_name(which));
    if (tail)
        count(counts, tail);
}

/* A plan's name is "isa/stage+stage", or "isa-vfp/..." where it leaves the vector unit. Returns
 * whether the call is per tensor, and one of the stages still lacks tails or layouts. */
static bool count_kernels(json_t *record, const char *plan, const ref_call *call, uint32_t classes,
                          const modifiers *how) {
    char tail[16];
    char stages[sizeof((target *)0)->kernel];
    const char *slash = strchr(plan, '/');
    snprintf(tail, sizeof tail, "tail %zu", ref_element_count(call) % LONGEST_STEP);
    snprintf(stages, sizeof stages, "%s",
             call->op == REF_MIN_MAX ? "min_max"
             : strstr(plan, "-vfp/") ? "vfp"
             : slash                 ? slash + 1
                                     : "");
    const bool per_tensor =
        call->layout == REF_PER_TENSOR && ref_element_count(call) > 0 && !call->format;
    const bool whole = per_tensor && !how->splits[0] && !how->splits[1] && !how->splits[2];
    bool is_new = false;
    char *rest = NULL;
    for (char *stage = strtok_r(stages, "+", &rest); stage; stage = strtok_r(NULL, "+", &rest)) {
        json_t *counts = counts_of(record, stage);
        is_new |= per_tensor && !(json_object_get(counts, "tail 0") &&
                                  (!ref_op_takes(call->op, REF_AXIS) || strstr(stage, "look_up") ||
                                   json_object_get(counts, class_name(CLASS_LONG_ROWS))));
        count_classes(counts, classes, whole ? tail : NULL);
    }
    return is_new;
}

static void expect_right(target *judged, const ref_call *call, const modifiers *how,
                         const ref_result *expected) {
    message why = {"wrong answer"};
    ref_result actual = result_allocate(call);
    const bool answered = target_run(judged, call, how, &actual, &why) == OUTCOME_ANSWERED;
    if (!answered || result_compare(expected, &actual, false).count > 0) {
        if (answered)
            explain_difference(stderr, call, expected, &actual, false);
        const test_case item = {
            .call = *call, .how = *how, .has_expect = true, .expect = *expected};
        json_write_line(stderr, case_to_json(&item));
        fail_msg("%s (%s): %s", judged->name, judged->kernel, why.text);
    }
    result_free(&actual);
}

/* Runs a call on a set of targets, and returns those on which it met a new kernel. */
static uint32_t run_on(rig *self, uint32_t targets, const ref_call *call, const modifiers *how) {
    assert_true(ref_accepts(call));
    ref_result expected = result_of(call);
    const uint32_t classes = classes_of(call);
    uint32_t met_new = 0;
    for (size_t i = 0; i < self->target_count; i++) {
        if (!(targets >> i & 1))
            continue;
        expect_right(self->targets[i], call, how, &expected);
        count(json_object_get(self->records[i], "tests"), self->test);
        if (ref_op_takes(call->op, REF_X))
            met_new |= (uint32_t)count_kernels(self->records[i], self->targets[i]->kernel, call,
                                               classes, how)
                       << i;
    }
    result_free(&expected);
    return met_new;
}

static void run_at_length(rig *self, uint32_t targets, const ref_call *model, size_t length,
                          rng *random) {
    ref_call call = *model;
    call.shape = (ref_shape){1, {length}};
    if (call.w.data)
        call.w_shape = call.shape;
    call = call_like(&call);
    generate_values(random, false, &call);
    run_on(self, targets, &call, &(modifiers){0});
    call_free(&call);
}

/* The same parameters at every length of tail, alone or after a step. Planning chooses other
 * kernels beyond one step and from a lookup table's length on, so the lengths stay on the model's
 * side of both. `random` is a copy, so that later calls do not depend on which targets can run. */
static void run_every_tail(rig *self, uint32_t targets, const ref_call *model, rng random) {
    const size_t count = ref_element_count(model);
    const size_t before = count >= TABLE_LENGTH  ? TABLE_LENGTH
                          : count > LONGEST_STEP ? LONGEST_STEP
                                                 : 0;
    for (size_t tail = 1; tail <= LONGEST_STEP; tail++) {
        run_at_length(self, targets, model, before + tail, &random);
        if (before == 0 && rng_percent(&random, 25))
            run_at_length(self, targets, model, LONGEST_STEP + tail, &random);
    }
}

/* Neighbours differ by powers of two, which seldom changes the kernel that planning chooses. */
static void spread_params(ref_terms model, ref_call *call) {
    for (size_t i = 0; i < ref_channel_count(call); i++) {
        const int halvings = (int)(i % 3);
        ref_terms terms = model;
        const ref_field varied = ref_must_share(call, REF_SCALE) ? REF_W_SCALE : REF_SCALE;
        terms.slots[varied] = ldexp(model.slots[varied], -halvings);
        if (model.shift > -28)
            terms.shift -= halvings;
        call_put_channel(call, i, &terms);
    }
}

static void run_every_broadcast(rig *self, uint32_t targets, const ref_call *model, rng random) {
    static const size_t rows[] = {3, LONGEST_STEP + 7};
    for (size_t i = 0; model->w.data && i < 4; i++) {
        ref_call call = *model;
        call.shape = (ref_shape){2, {5, rows[i / 2]}};
        call.w_shape = (ref_shape){1, {i % 2 ? rows[i / 2] : 1}};
        call = call_like(&call);
        generate_values(&random, false, &call);
        run_on(self, targets, &call, &(modifiers){.splits = {30000}});
        call_free(&call);
    }
}

/* Parameters like the model's in each layout that its op takes. */
static void run_every_layout(rig *self, uint32_t targets, const ref_call *model, rng random) {
    static const struct {
        size_t channels, run, block;
        uint16_t split;
    } layouts[] = {{37, 1, 0, 0},
                   {19, 5, 0, 0},
                   {23, 3, 0, 0},
                   {23, 4, 0, 9000},
                   {3, LONGEST_STEP + 7, 0, 0},
                   {3, LONGEST_STEP, 0, 0},
                   {2, DIRECT_RUN + 3, 0, 20000},
                   {70, 1, 16, 0},
                   {70, 32, 0, 63000}}; /* longer than any tile, and cut inside a run */
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        ref_call call = *model;
        call.shape = (ref_shape){3, {2, layouts[i].channels, layouts[i].run}};
        call.layout = REF_PER_AXIS;
        call.axis = 1;
        call.block = layouts[i].block;
        if (!ref_op_takes(call.op, REF_AXIS) || ref_check_attributes(&call).reason)
            continue;
        call = call_like(&call);
        spread_params(ref_channel_terms(model, 0), &call);
        if (ref_accepts(&call)) {
            generate_values(&random, false, &call);
            run_on(self, targets, &call, &(modifiers){.splits = {layouts[i].split}});
        }
        call_free(&call);
    }
}

static void run_generated(rig *self, const family *calls, const generator_options *options,
                          size_t wanted, rng *random) {
    for (size_t tries = wanted * TRIES_PER_CALL; wanted > 0; tries--) {
        assert_true(tries > 0);
        ref_call call;
        message error;
        if (!generate_call(random, options, &call, &error))
            fail_msg("%s", error.text);
        modifiers how = generate_modifiers(random);
        if (calls->pads_rows) {
            how.x_row_padding = (uint8_t)rng_between(random, 1, 40);
            how.y_row_padding = (uint8_t)rng_between(random, 0, 40);
        }
        if (calls->adjust) {
            calls->adjust(random, &call);
            if (ref_accepts(&call))
                generate_values(random, false, &call);
        }
        if (ref_accepts(&call) && (!calls->wanted || calls->wanted(&call))) {
            const uint32_t met_new = run_on(self, UINT32_MAX, &call, &how);
            if (met_new) {
                run_every_tail(self, met_new, &call, *random);
                run_every_layout(self, met_new, &call, *random);
                run_every_broadcast(self, met_new, &call, *random);
            }
            wanted--;
        }
        call_free(&call);
    }
}

static void run_each_type_pair(rig *self, const family *calls, generator_options options,
                               rng *random) {
    const support all = options.within;
    for (ref_type in = REF_FIRST_TYPE; in < REF_TYPE_COUNT; in++) {
        for (ref_type out = REF_FIRST_TYPE; out < REF_TYPE_COUNT; out++) {
            options.within.in_types = all.in_types & REF_BIT(in);
            options.within.out_types = all.out_types & REF_BIT(out);
            if (options.within.in_types && options.within.out_types &&
                ref_takes_types(&(ref_call){options.op, options.variant, .in = in, .out = out}))
                run_generated(self, calls, &options, CALLS_PER_TYPE_PAIR, random);
        }
    }
}

/* One call of this many blocks, from each type that the dialect takes. */
static void run_blocks_of_each_type(rig *self, const family *calls,
                                    const generator_options *options, ref_block_format format,
                                    size_t blocks, rng *random) {
    for (ref_type in = 0; in < REF_TYPE_COUNT; in++) {
        ref_call call = {options->op, options->variant, .in = in, .format = format,
                         .shape = {1, {blocks * ref_block_format_of(format)->length}}};
        if ((options->op == REF_BLOCK_QUANTIZE) != (in != 0) || ref_check_attributes(&call).reason)
            continue;
        call = call_like(&call);
        generate_params(random, options, &call);
        generate_values(random, false, &call);
        calls->add_blocks(random, &call);
        run_on(self, UINT32_MAX, &call, &(modifiers){0});
        call_free(&call);
    }
}

static void run_each_format(rig *self, const family *calls, generator_options options,
                            rng *random) {
    for (ref_block_format format = 0; format < REF_FORMAT_COUNT; format++) {
        if (!ref_set_has(ref_formats_of(options.op, options.variant), format))
            continue;
        options.within.formats = REF_BIT(format);
        run_generated(self, calls, &options, calls->calls, random);
        run_blocks_of_each_type(self, calls, &options, format, LONGEST_GROUP + 1, random);
    }
}

/* NULL past the last one. */
static const ref_variant *variant_of(const family *calls, size_t nth) {
    const ref_op_info *op = ref_op_of(calls->op);
    if (!calls->dialects[0])
        return nth < op->variant_count ? &op->variants[nth] : NULL;
    if (!calls->dialects[nth])
        return NULL;
    const ref_variant *variant = ref_variant_named(calls->op, calls->dialects[nth]);
    assert_non_null(variant);
    return variant;
}

void conform(void *state, family calls) {
    rig *self = state;
    self->test = calls.name;
    rng random = {SEED};
    for (const char *letter = calls.name; *letter; letter++)
        random.state = rng_next(&random) + (unsigned char)*letter;
    generator_options options = {
        .op = calls.op, .within = library_support(), .inside_domain = calls.inside_domain};
    options.within.in_types &= calls.in_types ? calls.in_types : UINT64_MAX;
    options.within.out_types &= calls.out_types ? calls.out_types : UINT64_MAX;
    if (calls.max_elements)
        options.within.max_elements = calls.max_elements;
    assert_true(self->target_count > 0);
    for (size_t i = 0; (options.variant = variant_of(&calls, i)); i++) {
        if (ref_depends_on_position(options.variant)) /* libexactq has no such dialect */
            continue;
        if (ref_is_elementwise(calls.op) || ref_is_layer(calls.op))
            run_each_type_pair(self, &calls, options, &random);
        if (ref_has_blocks(calls.op))
            run_each_format(self, &calls, options, &random);
        else
            run_generated(self, &calls, &options, calls.calls, &random);
    }
}

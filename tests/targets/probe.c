#include "probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

probe probe_rescale(size_t count) {
    probe self = {.call = {.op = REF_RESCALE,
                           .variant = ref_variant_named(REF_RESCALE, "tflite"),
                           .in = REF_I32,
                           .out = REF_I32,
                           .shape = {1, {count}}}};
    call_allocate(&self.call);
    call_put_channel(&self.call, 0, &(ref_terms){.multiplier = 1 << 30, .shift = 1});
    for (size_t i = 0; i < count; i++)
        ref_put(&self.call.x, i, (double)(i + 0x1020304));
    self.result = result_allocate(&self.call);
    return self;
}

void probe_free(probe *self) {
    call_free(&self->call);
    result_free(&self->result);
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text);
}

void probe_expect(probe *self, target *on, const modifiers *how, outcome ending, const char *text) {
    self->why = (message){0};
    outcome actual = target_run(on, &self->call, how, &self->result, &self->why);
    if (actual != ending)
        fail_msg("outcome %d, not %d: %s", actual, ending, self->why.text);
    if (text)
        assert_contains(self->why.text, text);
}

void assert_agrees(target *on, const ref_call *call, const modifiers *how) {
    assert_true(ref_accepts(call));
    ref_result expected = result_of(call);
    probe actual = {.call = *call, .result = result_allocate(call)};
    probe_expect(&actual, on, how, OUTCOME_ANSWERED, NULL);
    assert_int_equal(result_compare(&expected, &actual.result, false).count, 0);
    result_free(&expected);
    result_free(&actual.result);
}

void assert_works(target *on) {
    probe plain = probe_rescale(PROBE_COUNT);
    assert_agrees(on, &plain.call, NULL);
    probe_free(&plain);
}

target *must_open(target *opened, const message *error) {
    if (!opened)
        fail_msg("%s", error->text);
    return opened;
}

target_listing listing_named(const char *name) {
    size_t index = 0;
    while (index + 1 < target_count() && strcmp(target_describe(index).name, name) != 0)
        index++;
    assert_string_equal(target_describe(index).name, name);
    return target_describe(index);
}

const char *foreign_target(void) {
    return listing_named("z15").emulated ? "z15" : "neon";
}

void need_target(const char *name) {
    target_listing listing = listing_named(name);
    if (listing.available)
        return;
    printf("%s was not run: %s\n", name, listing.why_not.text);
    exit(target_is_required(&listing) ? EXIT_FAILURE : EXIT_SKIPPED);
}

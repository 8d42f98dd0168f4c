#include "target/target.h"

#include "case/names.h"
#include "target/kinds.h"
#include "target/table.h"
#include "target/translate.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The reference comes first. Each later index stands for the ISA one below it, "best" included.
 * Last come the ISAs for which libexactq has no kernels. */
enum { REFERENCE_INDEX, NATIVE_INDEX };

static const char *const plain_flavour = "gcc";

static size_t library_end(void) {
    exactq_isa isa = EXACTQ_ISA_SCALAR;
    while (exactq_isa_name(isa))
        isa++;
    return NATIVE_INDEX + (size_t)isa;
}

static exactq_isa isa_at(size_t index) {
    return index < library_end() ? (exactq_isa)(index - NATIVE_INDEX) : EXACTQ_ISA_BEST;
}

static const char *name_at(size_t index) {
    if (index <= NATIVE_INDEX)
        return index == REFERENCE_INDEX ? "reference" : "native";
    if (index < library_end())
        return exactq_isa_name(isa_at(index));
    const target_row *row = target_row_without_kernels(index - library_end());
    return row ? row->name : NULL;
}

size_t target_count(void) {
    size_t count = 0;
    while (name_at(count))
        count++;
    return count;
}

target_listing target_describe(size_t index) {
    if (index == REFERENCE_INDEX)
        return (target_listing){.name = name_at(index), .available = true};
    route way = route_find(name_at(index), isa_at(index), plain_flavour, NULL);
    return (target_listing){.name = name_at(index),
                            .is_isa = index > NATIVE_INDEX && index < library_end(),
                            .lacks_kernels = index >= library_end(),
                            .vector_bits = way.vector_bits,
                            .emulated = way.emulated,
                            .available = way.available,
                            .cpu_lacks_it = way.cpu_lacks_it,
                            .why_not = way.why_not};
}

bool list_names(const char *list, const char *name) {
    while (list && *list) {
        size_t length = strcspn(list, ", \t\n");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
        list += length + (list[length] != '\0');
    }
    return false;
}

bool target_is_required(const target_listing *listing) {
    const char *ci = getenv("CI");
    bool in_ci = ci && *ci && strcmp(ci, "false") != 0 && strcmp(ci, "0") != 0;
    return list_names(getenv("REQUIRE_TARGETS"), listing->name) ||
           (in_ci && !listing->cpu_lacks_it && !*target_row_named(listing->name)->optional);
}

static int find_index(const char *name, message *error) {
    const size_t count = target_count();
    const char **names = (const char **)allocate(count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = name_at(i);
    const int index = find_name("target", name, names, (int)count, error);
    free((void *)names);
    return index;
}

const char *target_name_of(const char *typed, message *error) {
    const int index = find_index(typed, error);
    return index < 0 ? NULL : name_at((size_t)index);
}

target *open_routed(const char *name, exactq_isa isa, const route *way, const char *command,
                    message *error) {
    target *self = open_worker(name, isa, launch_command(command, way->worker), error);
    if (self) {
        self->emulated = way->emulated;
        self->over_link = way->over_link;
    }
    return self;
}

static target *open_named(const char *name, const char *flavour, const char *program,
                          message *error) {
    const int found = find_index(name, error);
    if (found < 0)
        return NULL;
    const size_t index = (size_t)found;
    if (index == REFERENCE_INDEX) {
        message_set(error, "target: the reference does not run in a worker");
        return program ? NULL : open_reference();
    }
    if (index >= library_end() && !program) {
        message_set(error, "target: libexactq has no kernels for %s; give your own with --source",
                    name_at(index));
        return NULL;
    }
    route way = route_find(name_at(index), isa_at(index), flavour, program);
    if (!way.available) {
        message_set(error, "target %s cannot run here: %s", name, way.why_not.text);
        return NULL;
    }
    if (!way.command)
        return open_in_process(name_at(index), isa_at(index));
    if (way.vector_bits)
        return open_at_each_length(name_at(index), isa_at(index), &way, error);
    return open_routed(name_at(index), isa_at(index), &way, way.command, error);
}

target *target_open(const char *name, message *error) {
    return open_named(name, plain_flavour, NULL, error);
}

target *target_open_instrumented(const char *name, message *error) {
    return open_named(name, "fuzz", NULL, error);
}

target *target_open_worker(const char *name, const char *program, message *error) {
    char path[PATH_MAX];
    if (realpath(program, path))
        return open_named(name, NULL, path, error);
    message_set(error, "%s: %s", program, strerror(errno));
    return NULL;
}

static bool is_library(const target *self) {
    return self->sweep && !self->third_party;
}

bool target_has_kernels(const target *self, ref_op op, const ref_variant *variant, message *why) {
    static const char others[] = "only the reference, a --kernel or a --command can run it";
    if (!is_library(self) || library_has(op, variant))
        return true;
    if (!ref_set_has(self->supports.ops, op))
        return message_fail(why, "op: libexactq has no kernels for %s; %s", ref_op_name(op),
                            others);
    return message_fail(why, "dialect: libexactq has no kernels for the %s %s; %s",
                        ref_recipe_choices(variant) ? "recipe" : "dialect", variant->dialect,
                        others);
}

bool target_has_kernels_for(const target *self, const ref_call *call, message *why) {
    return target_has_kernels(self, call->op, call->variant, why) &&
           !(is_library(self) && target_skips(self, call, why));
}

bool target_skips(const target *self, const ref_call *call, message *why) {
    if (is_library(self) && !ref_set_has(self->supports.broadcasts, broadcast_of(call))) {
        message_set(why, "w_shape: libexactq has no kernels for this broadcast; it takes a w of "
                         "x's shape, of one value or of one row");
        return true;
    }
    const char *field = self->third_party ? support_objection(&self->supports, call) : NULL;
    if (field)
        message_set(why, "the case's %s is outside what the kernel declares", field);
    return field != NULL;
}

outcome target_run(target *self, const ref_call *call, const modifiers *how, ref_result *result,
                   message *why) {
    static const modifiers plain;
    self->kernel[0] = why->text[0] = '\0';
    self->seen = (feedback){0};
    if (!target_has_kernels(self, call->op, call->variant, why))
        return OUTCOME_BROKEN;
    if (target_skips(self, call, why))
        return OUTCOME_SKIPPED;
    return self->run(self, call, how ? how : &plain, result, why);
}

void target_close(target *self) {
    if (self)
        self->close(self);
}

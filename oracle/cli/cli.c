#include "cli/cli.h"

#include "case/names.h"
#include "cli/source_options.h"

#include <math.h>
#include <stdlib.h>

json_t *cli_json_text(const char *text) {
    json_t *value = json_string(text);
    if (value)
        return value;
    char *ascii = copy_text(text);
    for (char *c = ascii; *c; c++)
        *c = (char)((unsigned char)*c < 0x80 ? *c : '?');
    value = json_string(ascii);
    free(ascii);
    return value;
}

target *cli_open_target(const invocation *given, message *error) {
    if (has_sources())
        return open_sources(given->target, error);
    if (given->kernel)
        return target_open_kernel(given->kernel, error);
    if (given->command)
        return target_open_command(given->command, error);
    return target_open(given->target ? given->target : "native", error);
}

bool cli_op(const invocation *given, ref_op *op, const ref_variant **variant, message *error) {
    const char *dialect = given->fields.dialect;
    if (!op_from_name(given->arguments[0], op, error))
        return false;
    *variant = ref_has_dialects(*op) ? NULL : ref_op_of(*op)->variants;
    return !dialect || dialect_from_name("--dialect", *op, dialect, variant, error);
}

bool cli_op_with_dialect(const invocation *given, ref_op *op, const ref_variant **variant,
                         message *error) {
    if (!cli_op(given, op, variant, error))
        return false;
    return *variant ||
           message_fail(error, "--dialect: missing, and none is a default; see exactq dialects %s",
                        ref_op_name(*op));
}

static void add_bounds(const ref_call *call, ref_field slot, double value, message *error) {
    const ref_interval bounds = ref_domain_bounds(call, slot);
    const bool is_signed = slot == REF_SCALE && ref_has_signed_scales(call);
    if (ref_contains(bounds, is_signed ? fabs(value) : value))
        return;
    message_set(error, "%s, whose %ss run from %.9g to %.9g%s", error->text,
                ref_field_of(slot)->name, bounds.min, bounds.max, is_signed ? " in magnitude" : "");
    if (slot == REF_SHIFT && ref_contains(bounds, 31 - value))
        message_set(error, "%s. A positive shift goes left: TOSA's shift of %g is --shift %g here",
                    error->text, value, 31 - value);
}

static bool refuse_parameters(const ref_call *call, const ref_terms *terms, message *error) {
    message values = {""}, advice = {""};
    for (ref_field slot = 0; slot < REF_X; slot++) {
        if (!ref_is_given(call, slot))
            continue;
        message_set(&values, "%s%s%s %.10g", values.text, *values.text ? ", " : "",
                    ref_field_of(slot)->name, terms->slots[slot]);
        add_bounds(call, slot, terms->slots[slot], &advice);
    }
    return message_fail(error,
                        "the parameters (%s) are outside the domain of %s%s. Add --everywhere to "
                        "use them as they are",
                        values.text, dialect_name(call->variant), advice.text);
}

bool cli_check_domain(const ref_call *call, message *error) {
    for (size_t channel = 0, count = ref_channel_count(call); channel < count; channel++) {
        const ref_terms terms = ref_channel_terms(call, channel);
        if (!ref_channel_in_domain(call, &terms))
            return refuse_parameters(call, &terms, error);
    }
    return true;
}

#include "check/explain.h"

#include "check/blocks/blocks.h"
#include "check/layers/layers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The fewest digits that read back as this value of its type. */
static void print_decimal(FILE *out, ref_type type, double value) {
    char text[32];
    if (value == rint(value) && fabs(value) < 1e15) {
        fprintf(out, "%.0f", value);
        return;
    }
    const ref_type parsed_as = type == REF_F64 ? REF_F64 : REF_F32;
    for (int digits = 1; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (ref_round_to(parsed_as, strtod(text, NULL)) == value)
            break;
    }
    fputs(text, out);
}

void explain_value(FILE *out, const char *label, ref_type type, double value) {
    const ref_type_info *info = ref_type_of(type);
    fprintf(out, EXPLAIN_LABEL, label);
    if (!same_value(ref_round_to(type, value), value) && !(info->is_integer && value == 0)) {
        fprintf(out, "%.17g  (not a value of %s)\n", value, info->name);
        return;
    }
    uint64_t storage = 0;
    ref_store(type, &storage, 0, value);
    print_decimal(out, type, value);
    fprintf(out, "  (%s 0x%0*" PRIx64, info->name, (info->bits + 3) / 4,
            ref_load_bits(type, &storage, 0));
    if (!info->is_integer && isfinite(value))
        fprintf(out, ", %a", value);
    fputs(")\n", out);
}

static void print_place(FILE *out, const ref_call *call, size_t index) {
    const ref_shape output = ref_output_shape(call), *shape = &output;
    fprintf(out, EXPLAIN_LABEL "%zu, at [", "element", index);
    for (size_t i = 0, stride = ref_shape_size(shape); i < shape->rank; i++) {
        stride /= shape->dims[i];
        fprintf(out, "%s%zu", i ? ", " : "", index / stride % shape->dims[i]);
    }
    fputs("] of shape [", out);
    for (size_t i = 0; i < shape->rank; i++)
        fprintf(out, "%s%zu", i ? ", " : "", shape->dims[i]);
    fputc(']', out);
    if (call->layout != REF_PER_TENSOR)
        fprintf(out, "; %s %zu on axis %zu", call->block ? "block" : "channel",
                ref_channel_of(call, index), ref_axis_of(call));
    fputc('\n', out);
}

void explain_step(void *out, const char *formula, const char *value) {
    fprintf(out, "    %s = %s\n", formula, value);
}

/* How one value of a result follows from the terms, and what came out instead. */
static void print_derivation(FILE *out, const ref_call *call, ref_field field, ref_terms terms,
                             double actual) {
    if (field == REF_Y) {
        const bool is_sum =
            ref_has_weights(call->op) || (terms.count > 0 && call->op != REF_SOFTMAX);
        if (!is_sum && terms.x_rest == 0)
            explain_value(out, "x", call->in, terms.x);
        else if (!is_sum)
            fprintf(out, EXPLAIN_LABEL "%.0f %+.0f  (i64)\n", "x", terms.x, terms.x_rest);
        if (!is_sum && ref_is_given(call, REF_W))
            explain_value(out, "w", call->w_type, terms.w);
    }
    if (ref_op_of(call->op)->reduce && ref_has_dialects(call->op)) {
        explain_value(out, "least x", call->in, terms.min);
        explain_value(out, "greatest x", call->in, terms.max);
    }
    for (ref_field slot = 0; slot < REF_X; slot++)
        if (ref_is_given(call, slot))
            explain_value(out, ref_field_of(slot)->name, call->slots[slot].type, terms.slots[slot]);
    const ref_trace *trace = call->variant->dialect ? &(ref_trace){explain_step, out} : NULL;
    if (trace)
        fprintf(out, "  steps of %s\n", call->variant->dialect);
    if (call->variant->formula.parameters)
        terms = ref_parameters(call, &terms, trace);
    const double expected = field == REF_Y ? ref_y(call, &terms, trace) : terms.slots[field];
    explain_value(out, "expected", ref_slot_type(call, field), expected);
    explain_value(out, "actual", ref_slot_type(call, field), actual);
}

void explain_element(FILE *out, const ref_call *call, size_t index, const ref_terms *terms,
                     double actual) {
    print_place(out, call, index);
    print_derivation(out, call, REF_Y, *terms, actual);
}

void explain_difference(FILE *out, const ref_call *call, const ref_result *expected,
                        const ref_result *actual, bool third_party) {
    const difference first = result_judge(call, expected, actual, third_party);
    if (first.count == 0)
        return;
    fprintf(out, EXPLAIN_LABEL "%zu, first %s[%zu]\n", "wrong values", first.count,
            ref_field_of(first.field)->name, first.index);
    if (ref_has_blocks(call->op)) {
        explain_blocks(out, call, expected, actual, third_party);
        return;
    }
    const ref_terms terms = first.field == REF_Y ? ref_element_terms(call, first.index)
                                                 : ref_channel_terms(call, first.index);
    const double value = ref_get(&actual->slots[first.field], first.index);
    if (first.field == REF_Y && ref_type_of(call->out)->bits < 8 &&
        same_value(ref_get(&expected->y, first.index), value)) {
        fprintf(out, EXPLAIN_LABEL "the spare bits of the last byte must be 0\n", "cause");
        return;
    }
    if (first.field == REF_Y)
        print_place(out, call, first.index);
    if (ref_is_layer(call->op))
        explain_gathered(out, call, first.index);
    print_derivation(out, call, first.field, terms, value);
}

#include "check/explain.h"

#include "case/fields.h"
#include "check/quantities.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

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

static void print_value(FILE *out, const char *label, ref_type type, double value) {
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

static void print_list(FILE *out, const size_t *values, size_t count) {
    fputc('[', out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%s%zu", i ? ", " : "", values[i]);
    fputc(']', out);
}

static void print_place(FILE *out, const ref_call *call, size_t index) {
    size_t coordinates[REF_MAX_RANK];
    for (size_t dimension = call->rank, rest = index; dimension-- > 0;) {
        coordinates[dimension] = rest % call->shape[dimension];
        rest /= call->shape[dimension];
    }
    fprintf(out, EXPLAIN_LABEL "%zu, at ", "element", index);
    print_list(out, coordinates, call->rank);
    fputs(" of shape ", out);
    print_list(out, call->shape, call->rank);
    if (call->layout != REF_PER_TENSOR)
        fprintf(out, "; %s %zu on axis %zu", call->block ? "block" : "channel",
                ref_channel_of(call, index), ref_axis_of(call));
    fputc('\n', out);
}

/* All but `x`; of the per-channel ones, the first. */
static void print_parameters(FILE *out, const ref_call *call) {
    for (quantity which = 0; which < QUANTITY_X; which++)
        if (quantity_length(call, which))
            print_value(out, quantity_name(which), quantity_type(call, which),
                        quantity_get(call, which, 0));
}

static void print_step(void *out, const char *formula, const char *value) {
    fprintf(out, "    %s = %s\n", formula, value);
}

/* Lists the other dialects that take `call` and of which `gives` holds. */
static void print_other_dialects(FILE *out, const ref_call *call,
                                 bool (*gives)(const ref_call *, const void *),
                                 const void *actual) {
    size_t found = 0;
    fprintf(out, EXPLAIN_LABEL, "other dialects");
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++) {
        ref_call other = *call;
        other.dialect = dialect;
        other.has_nudged &= dialect == REF_ONE;
        if (dialect != call->dialect && !ref_refusal(&other) && gives(&other, actual))
            fprintf(out, "%s%s", found++ ? ", " : "", ref_dialect_name(dialect));
    }
    fputs(found ? " would give the actual value\n" : "none gives the actual value\n", out);
}

static bool gives_element(const ref_call *single, const void *actual) {
    const double x = ref_load(single->in, single->x, 0);
    return same_value(ref_element(single, single->params, x, NULL), *(const double *)actual);
}

void explain_element(FILE *out, const ref_call *call, size_t index, const ref_params *params,
                     double x, double actual) {
    ref_params own_params = *params;
    uint64_t storage = 0;
    ref_store(call->in, &storage, 0, x);
    ref_call single = *call;
    single.rank = single.block = 0;
    single.layout = REF_PER_TENSOR;
    single.axis = 0;
    single.param_count = 1;
    single.params = &own_params;
    single.x = &storage;

    print_place(out, call, index);
    print_value(out, "x", call->in, x);
    print_parameters(out, &single);
    fprintf(out, "  steps of %s\n", ref_dialect_name(call->dialect));
    const double expected = ref_element(call, params, x, &(ref_trace){print_step, out});
    print_value(out, "expected", call->out, expected);
    print_value(out, "actual", call->out, actual);
    print_other_dialects(out, &single, gives_element, &actual);
}

static void print_result_field(FILE *out, const char *label, const ref_call *call,
                               const ref_result *result, difference first) {
    if (strcmp(first.field, "y") == 0) {
        print_value(out, label, call->out, ref_load(call->out, result->y, first.index));
        return;
    }
    const param_fields fields = result_fields(call);
    for (const param_field *field = fields.items; field < fields.items + fields.count; field++)
        if (strcmp(first.field, field->name) == 0)
            print_value(out, label, field->type, field_get(field, &result->params[first.index]));
}

static bool gives_result(const ref_call *call, const void *actual) {
    ref_result result = result_allocate(call);
    const bool same =
        !ref_evaluate(call, &result) && result_compare(call, &result, actual, true).count == 0;
    result_free(&result);
    return same;
}

/* For the ops whose outputs depend on more than one input. */
static void explain_whole(FILE *out, const ref_call *call, const ref_result *expected,
                          const ref_result *actual, difference first) {
    print_parameters(out, call);
    if (strcmp(first.field, "y") == 0) {
        const ref_params *chosen = &expected->params[ref_channel_of(call, first.index)];
        print_place(out, call, first.index);
        print_value(out, "x", call->in, ref_load(call->in, call->x, first.index));
        print_value(out, "scale", ref_scale_type(call), chosen->scale);
        print_value(out, "zero_point", REF_I32, chosen->zero_point);
    }
    print_result_field(out, "expected", call, expected, first);
    print_result_field(out, "actual", call, actual, first);
    if (call->op != REF_MIN_MAX)
        print_other_dialects(out, call, gives_result, actual);
}

void explain_difference(FILE *out, const ref_call *call, const ref_result *expected,
                        const ref_result *actual, bool any_nan) {
    const difference first = result_compare(call, expected, actual, any_nan);
    if (first.count == 0)
        return;
    fprintf(out, EXPLAIN_LABEL "%zu, first %s[%zu]\n", "wrong values", first.count, first.field,
            first.index);
    if (strcmp(first.field, "y") == 0 && ref_type_of(call->out)->bits < 8 &&
        ref_load_bits(call->out, expected->y, first.index) ==
            ref_load_bits(call->out, actual->y, first.index))
        fprintf(out, EXPLAIN_LABEL "the spare bits of the last byte must be 0\n", "cause");
    else if (op_takes_params(call->op))
        explain_element(out, call, first.index, &call->params[ref_channel_of(call, first.index)],
                        ref_load(call->in, call->x, first.index),
                        ref_load(call->out, actual->y, first.index));
    else
        explain_whole(out, call, expected, actual, first);
}

/* Runs the formulas over a call, and brings their values into the output type. */
#include "blocks/blocks.h"
#include "ops/one.h"

static range range_of(ref_type type) {
    const ref_type_info *info = ref_type_of(type);
    if (info->is_integer) /* the quicker conversion */
        return (range){integer((long)info->min), integer((long)info->max)};
    const number largest = from_double(info->max);
    return (range){negate(largest), largest};
}

static range clamp_of(const ref_terms *terms) {
    return (range){integer((long)terms->out_min), integer((long)terms->out_max)};
}

static bool outside(number value, range limits) {
    return less(value, limits.min) || less(limits.max, value);
}

static double to_integer(number value, double if_nan, range limits) {
    const number held = clamp(is_nan(value) ? from_double(if_nan) : value, limits.min, limits.max);
    return to_double(held) + 0.0; /* an integer has no -0 */
}

static double to_float(ref_type type, number value, bool saturate) {
    const special_values specials = ref_format_of(type)->specials;
    if (is_nan(value))
        return specials == SPECIALS_NONE ? 0 : NAN;
    const number rounded = round_unbounded_in(type, value);
    if (is_zero(rounded) && specials == SPECIALS_FNUZ)
        return 0;
    const range limits = range_of(type);
    if (!outside(rounded, limits))
        return to_double(rounded);
    if (saturate || specials == SPECIALS_NONE)
        return to_double(clamp(rounded, limits.min, limits.max));
    return specials == SPECIALS_IEEE ? to_double(round_in(type, rounded)) : NAN;
}

double ref_round_to(ref_type type, double value) {
    if (ref_type_of(type)->is_integer)
        return to_integer(rne(from_double(value)), 0, range_of(type));
    return to_float(type, from_double(value), ref_format_of(type)->specials != SPECIALS_IEEE);
}

static double to_output(const operands *e, number value) {
    const ref_call *call = e->call;
    const bool quantizes = ref_op_of(call->op)->quantizes;
    if (!ref_type_of(call->out)->is_integer)
        return to_float(call->out, value, quantizes && !call->no_saturate);
    const double zero_point = quantizes ? e->terms->zero_point : e->terms->out_zero_point;
    return to_integer(value, zero_point, clamp_of(e->terms));
}

static operands operands_of(const ref_call *call, const ref_terms *terms, const ref_trace *trace) {
    const number x = from_double(terms->x);
    return (operands){.call = call,
                      .terms = terms,
                      .trace = trace,
                      .x = terms->x_rest == 0 ? x : add(x, from_double(terms->x_rest)),
                      .s = from_double(terms->scale),
                      .z = integer((long)terms->zero_point)};
}

double ref_y(const ref_call *call, const ref_terms *terms, const ref_trace *trace) {
    const operands e = operands_of(call, terms, trace);
    const double y = to_output(&e, call->variant->formula.y(&e));
    if (trace)
        step(&e, "y, in the output's type and range", from_double(y));
    return y;
}

ref_terms ref_parameters(const ref_call *call, const ref_terms *terms, const ref_trace *trace) {
    const operands e = operands_of(call, terms, trace);
    return call->variant->formula.parameters(&e);
}

bool ref_saturates(const ref_call *call, const ref_terms *terms) {
    const operands e = operands_of(call, terms, NULL);
    const number value = call->variant->formula.y(&e);
    if (!ref_type_of(call->out)->is_integer)
        return outside(round_unbounded_in(call->out, value), range_of(call->out));
    if (ref_has_nudged_limits(call) && outside(e.x, ref_nudged_limits(&e, call->out)))
        return true;
    return outside(value, clamp_of(terms));
}

double ref_rest_of(const ref_tensor *tensor, size_t index) {
    if (tensor->type != REF_I64)
        return 0;
    /* The difference is small, so it can be taken modulo 2^64. */
    const double value = ref_get(tensor, index);
    const uint64_t nearest = value < 0 ? -(uint64_t)-value : (uint64_t)value;
    return (double)(int64_t)(ref_load_bits(REF_I64, tensor->data, index) - nearest);
}

static void load_x(const ref_call *call, size_t element, ref_terms *terms) {
    terms->x = ref_get(&call->x, element);
    terms->x_rest = ref_rest_of(&call->x, element);
    terms->place = element;
    terms->length = call->x.count;
}

static void gather(const ref_call *call, size_t output, ref_terms *terms) {
    const ref_extras *extras = call->variant->extras;
    (extras && extras->gather ? extras->gather : ref_op_of(call->op)->layer->gather)(call, output,
                                                                                     terms);
}

ref_terms ref_element_terms(const ref_call *call, size_t element) {
    ref_terms terms = ref_channel_terms(call, ref_channel_of(call, element));
    (ref_is_layer(call->op) ? gather : load_x)(call, element, &terms);
    return terms;
}

void ref_next_terms(const ref_call *call, size_t output, ref_terms *terms) {
    if (output == 0 || ref_has_weights(call->op))
        *terms = ref_element_terms(call, output);
    else
        gather(call, output, terms);
}

static void evaluate_layer(const ref_call *call, const ref_result *result) {
    ref_terms terms;
    for (size_t i = 0; i < result->y.count; i++) {
        ref_next_terms(call, i, &terms);
        ref_store(call->out, result->y.data, i, ref_y(call, &terms, NULL));
    }
}

static void evaluate_element(const ref_call *call, ref_terms *terms, size_t element,
                             const ref_result *result) {
    load_x(call, element, terms);
    ref_store(call->out, result->y.data, element, ref_y(call, terms, NULL));
}

static void evaluate_elements(const ref_call *call, const ref_result *result) {
    const size_t count = ref_element_count(call);
    ref_terms terms;
    for (size_t i = 0, channel = SIZE_MAX; i < count; i++) {
        if (ref_channel_of(call, i) != channel) {
            channel = ref_channel_of(call, i);
            terms = ref_channel_terms(call, channel);
        }
        evaluate_element(call, &terms, i, result);
    }
}

/* Derives the channel's parameters, and then any output that depends on them. */
static void evaluate_channel(const ref_call *call, size_t channel, const ref_result *result) {
    ref_terms terms = ref_channel_terms(call, channel);
    terms = ref_parameters(call, &terms, NULL);
    for (ref_field slot = 0; slot < REF_X; slot++)
        if (ref_gives(call, slot))
            ref_store(result->slots[slot].type, result->slots[slot].data, channel,
                      terms.slots[slot]);
    const size_t count = result->y.count / ref_channel_count(call);
    for (size_t i = 0; i < count; i++)
        evaluate_element(call, &terms, ref_element_of_channel(call, channel, i), result);
}

void ref_evaluate(const ref_call *call, const ref_result *result) {
    if (ref_is_elementwise(call->op))
        evaluate_elements(call, result);
    else if (ref_is_layer(call->op))
        evaluate_layer(call, result);
    else if (ref_has_blocks(call->op))
        ref_evaluate_blocks(call, result);
    else
        for (size_t channel = 0; channel < ref_channel_count(call); channel++)
            evaluate_channel(call, channel, result);
}

void ref_concede(const ref_call *call, const ref_result *ours, const ref_result *theirs) {
    const ref_op_info *op = ref_op_of(call->op);
    const size_t count = ref_is_elementwise(call->op) ? call->x.count : ref_channel_count(call);
    for (size_t i = 0; op->concede && i < count; i++)
        op->concede(call, i, ours, theirs);
}

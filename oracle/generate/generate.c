/* Puts a call together: types, shape, parameters, then values. */
#include "generate/aim.h"

enum { ATTEMPTS = 2000, TYPE_PAIRS = REF_TYPE_COUNT * REF_TYPE_COUNT };

/* The types that most kernels are written for come up most. */
static unsigned type_weight(ref_type type, bool is_input) {
    switch (type) {
    case REF_F32:
        return 5;
    case REF_I32:
        return is_input ? 8 : 3;
    case REF_I8:
    case REF_U8:
        return 4;
    case REF_F16:
    case REF_I16:
    case REF_U16:
    case REF_I4:
        return 2;
    default:
        return 1;
    }
}

static const strategy *strategy_of(ref_op op) {
    switch (op) {
    case REF_QUANTIZE:
    case REF_DEQUANTIZE:
    case REF_RESCALE:
    case REF_REQUANTIZE:
        return &elementwise_strategy;
    case REF_SPLIT_MULTIPLIER:
        return &real_strategy;
    case REF_CHOOSE_PARAMS:
    case REF_DYNAMIC_QUANTIZE:
    case REF_MIN_MAX:
        return &range_strategy;
    case REF_FULLY_CONNECTED:
    case REF_CONV2D:
    case REF_DEPTHWISE_CONV2D:
        return &weights_strategy;
    case REF_ADD:
    case REF_SUB:
    case REF_MUL:
        return &broadcast_strategy;
    case REF_AVERAGE_POOL2D:
    case REF_MAX_POOL2D:
    case REF_MEAN:
        return &pool_strategy;
    case REF_SOFTMAX:
    case REF_LOGISTIC:
    case REF_TANH:
        return &activation_strategy;
    case REF_BLOCK_QUANTIZE:
        return &block_quantize_strategy;
    case REF_BLOCK_DEQUANTIZE:
        return &block_dequantize_strategy;
    case REF_OP_COUNT:
        break;
    }
    return NULL;
}

void generate_params(rng *random, const generator_options *options, ref_call *call) {
    strategy_of(call->op)->params(random, options, call);
}

void generate_values(rng *random, bool inside_domain, ref_call *call) {
    if (call->x.count > 0 || call->bytes.count > 0)
        strategy_of(call->op)->values(random, inside_domain, call);
}

void generate_solution(rng *random, const generator_options *options, ref_call *call) {
    if (strategy_of(call->op)->solve)
        strategy_of(call->op)->solve(random, options, call);
}

void generate_element(rng *random, ref_call *call, size_t index) {
    strategy_of(call->op)->element(random, call, index);
}

static bool aim_types(rng *random, const support *within, ref_call *call) {
    unsigned weights[TYPE_PAIRS] = {0};
    bool any = false;
    for (call->in = 0; call->in < REF_TYPE_COUNT; call->in++) {
        for (call->out = 0; call->out < REF_TYPE_COUNT; call->out++) {
            if ((call->in && !ref_set_has(within->in_types, call->in)) ||
                (call->out && !ref_set_has(within->out_types, call->out)) ||
                !ref_takes_types(call) || (within->shuns_extra_types && ref_has_extra_types(call)))
                continue;
            weights[call->in * REF_TYPE_COUNT + call->out] =
                type_weight(call->in, true) * type_weight(call->out, false);
            any = true;
        }
    }
    const size_t pair = RNG_WEIGHTED(random, weights);
    call->in = (ref_type)(pair / REF_TYPE_COUNT);
    call->out = (ref_type)(pair % REF_TYPE_COUNT);
    return any;
}

static bool is_wanted(const generator_options *options, const ref_call *call) {
    return support_includes(&options->within, call) &&
           (!options->runtime || ref_runtime_variant(options->runtime, call) == options->variant);
}

bool options_allow(const generator_options *options, const ref_call *call) {
    return ref_accepts(call) && is_wanted(options, call) &&
           (!options->inside_domain || ref_call_in_domain(call));
}

/* Sets the attributes that only some calls have, where the other attributes allow them. */
static void aim_options(rng *random, const support *within, ref_call *call) {
    static const struct {
        ref_field field;
        unsigned percent, count;
        int values[4];
    } options[] = {{REF_SCALE_TYPE, 15, 4, {REF_F32, REF_F16, REF_BF16, REF_E8M0}},
                   {REF_PRECISION, 15, 3, {REF_F32, REF_F16, REF_BF16}},
                   {REF_SYMMETRIC, 40, 1, {true}}};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        const ref_field field = options[i].field;
        if (within->fields[field].count) {
            ref_assign(call, field, 0, within->fields[field].values[0]);
        } else if (ref_takes(call, field) && support_allows(within, field) &&
                   rng_percent(random, options[i].percent)) {
            ref_assign(call, field, 0, options[i].values[rng_below(random, options[i].count)]);
            if (ref_check_attributes(call).reason)
                ref_assign(call, field, 0, 0);
        }
    }
}

static bool channels_in_domain(const ref_call *call) {
    for (size_t i = 0; ref_is_elementwise(call->op) && i < ref_channel_count(call); i++) {
        const ref_terms terms = ref_channel_terms(call, i);
        if (!ref_channel_in_domain(call, &terms))
            return false;
    }
    return true;
}

/* Lengthens the last dimension to one that is wanted, unless that makes the tensor far larger. In a
 * layer, other attributes depend on it, so its shape is drawn again instead. */
static bool fit_length(const support *within, ref_call *call) {
    if (support_has_length(within, &call->shape))
        return true;
    if (ref_is_layer(call->op) || call->shape.rank == 0)
        return false;
    const size_t most = 2 * ref_element_count(call) + 16 * support_fit_length(within, 1);
    size_t *length = &call->shape.dims[call->shape.rank - 1];
    *length = support_fit_length(within, *length);
    return ref_element_count(call) <= most;
}

/* Completes a call that has its types. If it will not do, `cause` may be told why. */
static bool attempt(rng *random, const generator_options *options, ref_call *call, message *cause) {
    static const char outside[] = "the parameters lie outside the dialect's domain";
    strategy_of(call->op)->attributes(random, options, call);
    if (ref_has_blocks(call->op) && !call->format)
        return message_fail(cause, "a block has more elements than a tensor may have");
    if (!fit_length(&options->within, call))
        return false;
    aim_options(random, &options->within, call);
    if (!call_check_attributes(call, cause) ||
        ref_element_count(call) > options->within.max_elements)
        return false;
    call_allocate(call);
    generate_params(random, options, call);
    if (!call_check(call, 0, cause))
        return false;
    generate_within_bounds(random, options, call); /* they may leave out the zeros that it has */
    if (!is_wanted(options, call) || (options->inside_domain && ref_channel_count(call) == 0))
        return false;
    if (options->inside_domain && !channels_in_domain(call))
        return message_fail(cause, outside);
    generate_values(random, options->inside_domain, call);
    generate_within_bounds(random, options, call);
    generate_solution(random, options, call);
    if (options->inside_domain && !ref_call_in_domain(call))
        return message_fail(cause, outside);
    return ref_is_elementwise(call->op) || call_check(call, 0, cause);
}

bool generate_call(rng *random, const generator_options *options, ref_call *call, message *error) {
    const ref_call blank = {.op = options->op, .variant = options->variant};
    const char *op = ref_op_name(blank.op);
    /* This is the vaguest cause, so any other replaces it. */
    message cause = {"the parameters do not fit each other, or what the target supports"};
    const constraint *format = &options->within.fields[REF_FORMAT];
    if (format->count && !ref_set_has(options->within.formats, (int)format->values[0]))
        return message_fail(error, "format: the kernel does not declare %s",
                            ref_block_format_of((ref_block_format)format->values[0])->name);
    if (ref_has_blocks(blank.op) &&
        !(ref_formats_of(blank.op, blank.variant) & options->within.formats))
        return message_fail(error, "format: %s in dialect %s takes none of the allowed formats", op,
                            blank.variant->dialect);
    for (int i = 0; i < ATTEMPTS; i++) {
        *call = blank;
        if (!aim_types(random, &options->within, call))
            return message_fail(error, "in, out: %s in dialect %s takes none of the allowed types",
                                op, dialect_name(blank.variant));
        if (attempt(random, options, call, &cause))
            return true;
        call_free(call);
    }
    *call = blank;
    return message_fail(error, "no %s case can be made: %s", op, cause.text);
}

modifiers generate_modifiers(rng *random) {
    modifiers how = {0};
    how.guard_before = rng_percent(random, 40);
    /* With no offset the buffer touches the guard page. */
    if (rng_percent(random, 30))
        how.x_offset = (uint8_t)rng_below(random, 65);
    if (rng_percent(random, 30))
        how.y_offset = (uint8_t)rng_below(random, 65);
    how.in_place = rng_percent(random, 25);
    how.one_call = rng_percent(random, 35);
    const uint64_t cuts = rng_percent(random, 40) ? 1 + rng_below(random, MODIFIER_SPLITS) : 0;
    for (uint64_t i = 0; i < cuts; i++)
        how.splits[i] = (uint16_t)rng_next(random);
    how.reverse_ranges = rng_percent(random, 50);
    if (rng_percent(random, 40)) {
        how.rounding = (uint8_t)rng_below(random, 4);
        how.flush_to_zero = rng_percent(random, 50);
        how.traps = rng_percent(random, 35);
        how.sticky_flags = rng_percent(random, 35);
    }
    if (rng_percent(random, 20)) {
        how.x_row_padding = (uint8_t)rng_any_length(random, 40);
        how.y_row_padding = (uint8_t)rng_any_length(random, 40);
    }
    return how;
}

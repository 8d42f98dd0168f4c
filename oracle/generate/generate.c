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

/* A side that the op does not use has only the type 0. */
static bool side_allows(bool used, uint32_t types, ref_type type) {
    return used ? types >> type & 1 : type == 0;
}

static bool aim_types(rng *random, const generator_options *options, ref_call *call) {
    if (call->op == REF_SPLIT_MULTIPLIER)
        return true;
    unsigned weights[TYPE_PAIRS] = {0};
    bool any = false;
    for (ref_type in = 0; in < REF_TYPE_COUNT; in++) {
        if (!side_allows(call->op != REF_CHOOSE_PARAMS, options->within.in_types, in))
            continue;
        for (ref_type out = 0; out < REF_TYPE_COUNT; out++) {
            if (!side_allows(call->op != REF_MIN_MAX, options->within.out_types, out) ||
                !ref_has_types(call->op, call->dialect, in, out))
                continue;
            weights[in * REF_TYPE_COUNT + out] = type_weight(in, true) * type_weight(out, false);
            any = true;
        }
    }
    const size_t pair = RNG_WEIGHTED(random, weights);
    call->in = (ref_type)(pair / REF_TYPE_COUNT);
    call->out = (ref_type)(pair % REF_TYPE_COUNT);
    return any;
}

static bool is_wanted(const generator_options *options, const ref_call *call) {
    const fixed_params *fixed = &options->fixed;
    const size_t counts[] = {fixed->scale.count, fixed->zero_point.count, fixed->multiplier.count,
                             fixed->shift.count};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        if (counts[i] > 1 ? counts[i] != call->param_count : counts[i] > call->param_count)
            return false;
    /* To fix a block or a clamp is to ask for it. */
    support within = options->within;
    within.blocks |= fixed->block.count > 0;
    within.clamps |= fixed->out_min.count > 0 || fixed->out_max.count > 0;
    return support_includes(&within, call);
}

static const char unfit[] = "the parameters do not fit each other, or what the target supports";

/* Completes a call that has its types, and returns why it will not do, or NULL. */
static const char *attempt(rng *random, const generator_options *options, ref_call *call) {
    static const char outside[] = "the parameters lie outside the dialect's domain";
    if (op_takes_tensor(call->op))
        aim_shape(random, options, call);
    call_allocate(call);
    generate_params(random, options, call);
    const char *refusal = ref_refusal(call);
    if (refusal)
        return refusal;
    if (!is_wanted(options, call))
        return unfit;
    if (options->inside_domain && ref_channel_count(call) == 0)
        return unfit;
    for (size_t i = 0; options->inside_domain && i < call->param_count; i++)
        if (!domain_has_params(call, &call->params[i]))
            return outside;
    generate_values(random, options->inside_domain, call);
    if (options->inside_domain && !domain_has_call(call))
        return outside;
    return call->op == REF_DYNAMIC_QUANTIZE ? ref_refusal(call) : NULL;
}

bool generate_call(rng *random, const generator_options *options, ref_call *call, message *error) {
    const ref_call blank = {.op = options->op,
                            .dialect = options->op == REF_MIN_MAX ? 0 : options->dialect};
    const char *op = ref_op_name(blank.op);
    if (blank.op != REF_MIN_MAX && !ref_has_dialect(blank.op, blank.dialect)) {
        message_set(error, "dialect: %s has no dialect %s", op, ref_dialect_name(blank.dialect));
        return false;
    }
    const char *cause = unfit; /* the vaguest, so any other replaces it */
    for (int i = 0; i < ATTEMPTS; i++) {
        *call = blank;
        if (!aim_types(random, options, call)) {
            message_set(error, "in, out: %s in dialect %s takes none of the allowed types", op,
                        ref_dialect_name(blank.dialect));
            return false;
        }
        const char *problem = attempt(random, options, call);
        if (!problem)
            return true;
        cause = problem == unfit ? cause : problem;
        call_free(call);
    }
    *call = blank;
    message_set(error, "no %s case can be made: %s", op, cause);
    return false;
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
    return how;
}

#include "engine/mutate.h"

#include "case/blocks.h"
#include "engine/input.h"

/* Long tensors are slow, and coverage counts favour them, so they get fewer turns. The block
 * kernels need a whole group of blocks to reach their main loop. */
enum { USUAL_MAX_ELEMENTS = 9000, CHEAP_ELEMENTS = 128, CHEAP_BLOCK_ELEMENTS = 640 };

/* Each float type has code of its own, so a dialect that has many of them gets more turns. */
static unsigned weight_of(const ref_variant *variant) {
    unsigned floats = 0;
    for (ref_type type = REF_FIRST_TYPE; type < REF_TYPE_COUNT; type++)
        if (ref_set_has(variant->types->in | variant->types->out, type))
            floats += !ref_type_of(type)->is_integer;
    return floats > 2 ? 5 : 1;
}

/* NULL if the set has none of the op's dialects. A recipe counts only if the set lists it. */
static const ref_variant *any_variant(rng *random, const support *within, ref_op op) {
    const ref_op_info *info = ref_op_of(op);
    const size_t named = info->variant_count;
    const ref_variant *chosen = NULL;
    unsigned total = 0;
    for (size_t i = 0; i < named + (within->lists_recipes ? ref_recipe_count(op) : 0); i++) {
        const ref_variant *at = i < named ? &info->variants[i] : ref_recipe_at(op, i - named);
        const unsigned weight = support_has_variant(within, at) ? weight_of(at) : 0;
        total += weight;
        if (rng_below(random, total) < weight)
            chosen = at;
    }
    return chosen;
}

bool generate_any(rng *random, generator_options calls, ref_call *call, message *error) {
    unsigned weights[REF_OP_COUNT];
    for (ref_op op = 0; op < REF_OP_COUNT; op++)
        weights[op] = ref_set_has(calls.within.ops, op);
    message_set(error, "the target takes none of the chosen ops in the chosen dialects");
    /* A kernel may declare an op, dialect and types of which only some go together. */
    for (int tries = 0; tries < 200 && calls.within.ops; tries++) {
        calls.op = (ref_op)RNG_WEIGHTED(random, weights);
        calls.variant = any_variant(random, &calls.within, calls.op);
        if (calls.variant && generate_call(random, &calls, call, error))
            return true;
    }
    return false;
}

/* Something that the code compared with, a neighbour of it, or the old value with a bit flipped. */
static uint32_t next_bits(rng *random, uint32_t old) {
    if (rng_percent(random, 25))
        return old ^ UINT32_C(1) << rng_below(random, 32);
    const uint32_t operand = steering_operand(random);
    return rng_percent(random, 70) ? operand : operand + (uint32_t)rng_between(random, -1, 1);
}

static void change_one_element(rng *random, const ref_tensor *x) {
    const size_t index = rng_below(random, x->count);
    const uint64_t old = ref_load_bits(x->type, x->data, index);
    ref_store_bits(x->type, x->data, index, old >> 32 << 32 | next_bits(random, (uint32_t)old));
}

/* The bits that change are those of an i32 or an f32, since that is what the code compares. */
static bool change_one_parameter(rng *random, ref_call *call) {
    const ref_tensor *given[REF_X];
    size_t count = 0;
    for (ref_field slot = 0; slot < REF_X; slot++)
        if (call->slots[slot].count)
            given[count++] = &call->slots[slot];
    if (!count)
        return false;
    const ref_tensor *values = given[rng_below(random, count)];
    const size_t index = rng_below(random, values->count);
    uint32_t bits = 0;
    const ref_tensor word = {ref_type_of(values->type)->is_integer ? REF_I32 : REF_F32, 1, &bits};
    ref_put(&word, 0, ref_get(values, index));
    bits = next_bits(random, bits);
    const bool is_shared = ref_must_share(call, (ref_field)(values - call->slots));
    for (size_t i = 0; i < values->count; i++)
        if (i == index || is_shared)
            ref_put(values, i, ref_get(&word, 0));
    return true;
}

static bool change_one_dimension(rng *random, ref_call *call) {
    ref_call old = *call;
    const size_t axis = rng_below(random, old.shape.rank), back = old.shape.rank - axis;
    size_t *length = &old.shape.dims[axis];
    const size_t most = USUAL_MAX_ELEMENTS / (ref_element_count(call) / *length);
    const size_t unit = back == 1 ? ref_block_format_of(call->format)->length : 1;
    const size_t units = *length / unit;
    *length = unit * (rng_percent(random, 50) ? next_bits(random, (uint32_t)units)
                                              : units + (size_t)rng_between(random, -1, 2));
    /* A second operand, or the depth of weights, goes along. */
    size_t *of_w = back <= old.w_shape.rank ? &old.w_shape.dims[old.w_shape.rank - back] : NULL;
    if (of_w && *of_w == call->shape.dims[axis])
        *of_w = *length;
    if (*length > most || ref_shape_size(&old.w_shape) > USUAL_MAX_ELEMENTS ||
        ref_check_attributes(&old).reason)
        return false;
    *call = call_like(&old);
    call_free(&old);
    return true;
}

static void change_one_thing(rng *random, generator_options options, test_case *input) {
    ref_call *call = &input->call;
    options.op = call->op;
    options.variant = call->variant;
    const uint64_t turn = rng_below(random, 11);
    const size_t count = ref_element_count(call);
    const ref_tensor *data = &call->slots[data_slot_of(call)];
    bool needs_aiming = turn < 3;
    if (turn == 0)
        generate_params(random, &options, call);
    if (turn == 3)
        call->variant = any_variant(random, &options.within, call->op);
    if (turn == 4)
        input->how = generate_modifiers(random);
    if (turn == 5 && count)
        generate_element(random, call, rng_below(random, count));
    if (turn == 6 && count)
        change_one_element(random, call->w.count && rng_percent(random, 50) ? &call->w : data);
    if (turn == 7 && count && call->shape.rank)
        needs_aiming = change_one_dimension(random, call);
    if (turn >= 8)
        needs_aiming =
            change_one_parameter(random, call) && call->x.data && rng_percent(random, 60);
    if (needs_aiming && ref_accepts(call))
        generate_values(random, options.inside_domain, call);
}

static size_t change(rng *random, const generator_options *calls, uint8_t *data, size_t size,
                     size_t capacity) {
    test_case input;
    message ignored;
    if (!input_decode(data, size, &input, &ignored))
        return 0;
    const size_t cheap = input.call.format ? CHEAP_BLOCK_ELEMENTS : CHEAP_ELEMENTS;
    const bool gets_a_turn = options_allow(calls, &input.call) &&
                             rng_below(random, ref_element_count(&input.call)) < cheap;
    size_t new_size = 0;
    for (int tries = 0; gets_a_turn && tries < 4 && !new_size; tries++) {
        test_case changed = {.call = call_copy(&input.call), .how = input.how};
        change_one_thing(random, *calls, &changed);
        if (options_allow(calls, &changed.call))
            new_size = input_encode(&changed.call, changed.how, data, capacity);
        call_free(&changed.call);
    }
    call_free(&input.call);
    return new_size;
}

static size_t make_fresh(rng *random, generator_options calls, uint8_t *data, size_t capacity) {
    size_t limit = rng_percent(random, 10) ? INPUT_MAX_ELEMENTS : USUAL_MAX_ELEMENTS;
    size_t size = 0;
    for (; !size && limit; limit /= 4) {
        if (limit < calls.within.max_elements)
            calls.within.max_elements = limit;
        ref_call call;
        message ignored; /* the harness has shown at its start that there are such calls */
        if (generate_any(random, calls, &call, &ignored)) {
            size = input_encode(&call, generate_modifiers(random), data, capacity);
            call_free(&call);
        }
    }
    return size;
}

size_t mutate(const generator_options *calls, uint8_t *data, size_t size, size_t capacity,
              unsigned seed) {
    /* Fresh cases have turns and a stream of their own, so that they depend on the run's seed
     * alone, and not on the coverage of whichever compiler and CPU are in use. */
    static rng fresh;
    static uint64_t turn;
    if (turn == 0)
        fresh.state = seed;
    if (turn++ % 3 != 2)
        return make_fresh(&fresh, *calls, data, capacity);
    rng random = {seed};
    const size_t new_size = change(&random, calls, data, size, capacity);
    return new_size ? new_size : make_fresh(&random, *calls, data, capacity);
}

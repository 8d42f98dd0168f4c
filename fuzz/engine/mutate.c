#include "engine/mutate.h"

#include "engine/input.h"
#include "engine/steering.h"

#include <string.h>

/* Long tensors are slow, and coverage counts favour them, so they get fewer turns. */
enum { USUAL_MAX_ELEMENTS = 9000, CHEAP_ELEMENTS = 128 };

typedef struct mutation {
    rng *random;
    const call_filter *calls;
    fuzz_input *input;
    ref_call *call;
} mutation;

static size_t element_count(const ref_call *call) {
    return op_takes_tensor(call->op) ? ref_element_count(call) : 0;
}

static void aim_values_again(const mutation *m) {
    if (!ref_refusal(m->call))
        generate_values(m->random, m->calls->inside_domain, m->call);
}

static void aim_params_again(const mutation *m) {
    const generator_options options = call_filter_options(m->calls, m->call->op, m->call->dialect);
    generate_params(m->random, &options, m->call);
    aim_values_again(m);
}

static void change_dialect(const mutation *m) {
    m->call->dialect = call_filter_dialect(m->random, m->calls, m->call->op);
}

static void change_modifiers(const mutation *m) {
    m->input->how = generate_modifiers(m->random);
}

static void aim_one_element(const mutation *m) {
    if (element_count(m->call))
        generate_element(m->random, m->call, rng_below(m->random, element_count(m->call)));
}

/* Something that the code compared with, or a neighbour of it, or the old value with a bit flipped.
 */
static uint32_t next_bits(rng *random, uint32_t old) {
    if (rng_percent(random, 25))
        return old ^ UINT32_C(1) << rng_below(random, 32);
    const uint32_t operand = steering_operand(random);
    return rng_percent(random, 70) ? operand : operand + (uint32_t)rng_between(random, -1, 1);
}

static void change_integer(rng *random, int32_t *field) {
    *field = (int32_t)next_bits(random, (uint32_t)*field);
}

static void change_float(rng *random, double *field) {
    uint32_t storage = 0;
    ref_store(REF_F32, &storage, 0, ref_round_to(REF_F32, *field));
    storage = next_bits(random, storage);
    *field = ref_load(REF_F32, &storage, 0);
}

static void change_one_element(const mutation *m) {
    ref_call *call = m->call;
    if (!element_count(call))
        return;
    const size_t index = rng_below(m->random, element_count(call));
    const uint64_t old = ref_load_bits(call->in, call->x, index);
    const uint64_t low = next_bits(m->random, (uint32_t)old);
    ref_store_bits(call->in, call->x, index, (old & ~(uint64_t)UINT32_MAX) | low);
}

static void change_one_field(const mutation *m) {
    ref_call *call = m->call;
    if (call->op == REF_CHOOSE_PARAMS)
        change_float(m->random, rng_percent(m->random, 50) ? &call->min : &call->max);
    if (!call->param_count)
        return;
    ref_params *params = &call->params[rng_below(m->random, call->param_count)];
    int32_t *integers[6] = {&params->zero_point};
    double *floats[4];
    size_t integer_count = 1;
    size_t float_count = 0;
    if (call->op == REF_RESCALE) {
        integers[integer_count++] = &params->multiplier;
        integers[integer_count++] = &params->shift;
    } else {
        floats[float_count++] = &params->scale;
    }
    if (call->op == REF_RESCALE || call->op == REF_REQUANTIZE)
        integers[integer_count++] = &call->out_zero_point;
    if (call->op == REF_REQUANTIZE)
        floats[float_count++] = &call->out_scale;
    if (call->has_clamp) {
        integers[integer_count++] = &call->out_min;
        integers[integer_count++] = &call->out_max;
    }
    if (call->has_nudged) {
        floats[float_count++] = &params->nudged_min;
        floats[float_count++] = &params->nudged_max;
    }
    const size_t field = rng_below(m->random, integer_count + float_count);
    if (field < integer_count)
        change_integer(m->random, integers[field]);
    else
        change_float(m->random, floats[field - integer_count]);
    if (rng_percent(m->random, 60))
        aim_values_again(m);
}

/* Keeps the parameters, repeated or cut to fit. */
static void change_one_dimension(const mutation *m) {
    ref_call old = *m->call;
    ref_call *call = m->call;
    if (!old.rank || !element_count(&old))
        return;
    const size_t which = rng_below(m->random, old.rank);
    size_t length = old.shape[which] + (size_t)rng_between(m->random, -1, 2);
    if (rng_percent(m->random, 50))
        length = next_bits(m->random, (uint32_t)old.shape[which]);
    if (length > USUAL_MAX_ELEMENTS / (element_count(&old) / old.shape[which]))
        return;
    call->shape[which] = length;
    call_allocate(call);
    for (size_t i = 0; i < call->param_count; i++)
        call->params[i] = old.params[i % old.param_count];
    call_free(&old);
    aim_values_again(m);
}

static size_t change(rng *random, const call_filter *calls, uint8_t *data, size_t size,
                     size_t capacity) {
    static void (*const changes[])(const mutation *) = {
        aim_values_again, aim_values_again, aim_params_again,    change_dialect,
        change_modifiers, aim_one_element,  change_one_element,  change_one_field,
        change_one_field, change_one_field, change_one_dimension};
    fuzz_input input;
    if (!input_decode(data, size, &input))
        return 0;
    size_t new_size = 0;
    if (call_filter_includes(calls, &input.call) &&
        rng_below(random, element_count(&input.call)) < CHEAP_ELEMENTS) {
        for (int tries = 0; tries < 4 && !new_size; tries++) {
            fuzz_input changed = {call_copy(&input.call), input.how};
            RNG_PICK(random, changes)(&(mutation){random, calls, &changed, &changed.call});
            if (!ref_refusal(&changed.call) && call_filter_includes(calls, &changed.call))
                new_size = input_encode(&changed, data, capacity);
            call_free(&changed.call);
        }
    }
    call_free(&input.call);
    return new_size;
}

static size_t make_fresh(rng *random, const call_filter *calls, uint8_t *data, size_t capacity) {
    call_filter sized = *calls;
    size_t limit = rng_percent(random, 10) ? INPUT_MAX_ELEMENTS : USUAL_MAX_ELEMENTS;
    size_t size = 0;
    for (; !size && limit; limit /= 4) {
        if (limit < sized.within.max_elements)
            sized.within.max_elements = limit;
        fuzz_input input = {.how = generate_modifiers(random)};
        message ignored; /* the session has shown that the call_filter has calls */
        if (call_filter_generate(random, &sized, &input.call, &ignored)) {
            size = input_encode(&input, data, capacity);
            call_free(&input.call);
        }
    }
    return size;
}

size_t mutate(const call_filter *calls, uint8_t *data, size_t size, size_t capacity,
              unsigned seed) {
    /* Fresh cases have turns and a stream of their own, so that they depend on the run's seed
     * alone, and not on the coverage of whichever compiler and CPU are in use. */
    static rng fresh;
    static uint64_t turn;
    if (turn == 0)
        fresh.state = seed;
    if (turn++ % 3 != 2)
        return make_fresh(&fresh, calls, data, capacity);
    rng random = {seed};
    const size_t new_size = change(&random, calls, data, size, capacity);
    return new_size ? new_size : make_fresh(&random, calls, data, capacity);
}

#include "every_value.h"

#include "target/translate.h"

static int sweep(rng *random, ref_call call) {
    const bool to_float8 = !ref_type_of(call.out)->is_integer && ref_type_of(call.out)->bits == 8;
    call.shape = (ref_shape){1, {(size_t)1 << ref_type_of(call.in)->bits}};
    call_allocate(&call);
    for (size_t i = 0; i < call.x.count; i++)
        ref_store_bits(call.in, call.x.data, i, i);
    generator_options options = {call.op, call.variant, support_everything(),
                                 .inside_domain = false};
    /* Extreme scales and clamps would give nearly every input one answer. */
    support_exclude(&options.within, REF_OUT_MIN);
    support_bound(&options.within, REF_SCALE, (ref_interval){0x1p-6, 4});
    support_bound(&options.within, REF_OUT_SCALE, (ref_interval){0x1p-6, 4});
    support_bound(&options.within, REF_SHIFT, (ref_interval){-10, 2});
    do
        generate_params(random, &options, &call);
    while (!ref_accepts(&call));
    for (int turn = 0; turn <= to_float8; turn++) {
        call.no_saturate = turn;
        expect_reference_everywhere(&call, NULL);
    }
    call_free(&call);
    return 1 + to_float8;
}

static int sweep_types(rng *random, const support *within, ref_call call) {
    int calls = 0;
    for (call.in = REF_FIRST_TYPE; call.in < REF_TYPE_COUNT; call.in++)
        for (call.out = REF_FIRST_TYPE; call.out < REF_TYPE_COUNT; call.out++)
            if (ref_type_of(call.in)->bits <= 16 && ref_set_has(within->in_types, call.in) &&
                ref_set_has(within->out_types, call.out) && ref_takes_types(&call))
                calls += sweep(random, call);
    return calls;
}

int expect_every_value(support within, uint64_t seed) {
    rng random = {seed};
    int calls = 0;
    for (ref_op op = 0; op < REF_OP_COUNT; op++) {
        for (size_t i = 0; ref_set_has(within.ops, op) && i < ref_op_of(op)->variant_count; i++) {
            const ref_call call = {.op = op, .variant = &ref_op_of(op)->variants[i]};
            if (library_has(op, call.variant) && support_has_variant(&within, call.variant))
                calls += sweep_types(&random, &within, call);
        }
    }
    return calls;
}

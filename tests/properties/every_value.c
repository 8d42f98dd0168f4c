#include "every_value.h"

static int sweep(rng *random, ref_call call) {
    const bool to_float8 = !ref_type_of(call.out)->is_integer && ref_type_of(call.out)->bits == 8;
    call.rank = 1;
    call.shape[0] = (size_t)1 << ref_type_of(call.in)->bits;
    call_allocate(&call);
    for (size_t i = 0; i < call.shape[0]; i++)
        ref_store_bits(call.in, call.x, i, i);
    generator_options options = {call.op, call.dialect, support_everything(),
                                 .inside_domain = false};
    /* Extreme scales and clamps would give nearly every input one answer. */
    options.within.clamps = false;
    options.within.min_scale = 0x1p-6;
    options.within.max_scale = 4;
    options.within.min_shift = -10;
    options.within.max_shift = 2;
    do
        generate_params(random, &options, &call);
    while (ref_refusal(&call));
    for (int turn = 0; turn <= to_float8; turn++) {
        call.no_saturate = turn;
        expect_reference_everywhere(&call, NULL);
    }
    call_free(&call);
    return 1 + to_float8;
}

static int sweep_types(rng *random, const support *within, ref_op op, ref_dialect dialect) {
    int calls = 0;
    for (ref_type in = 0; in < REF_TYPE_COUNT; in++)
        for (ref_type out = 0; out < REF_TYPE_COUNT; out++)
            if (ref_type_of(in)->bits <= 16 && within->in_types >> in & 1 &&
                within->out_types >> out & 1 && ref_has_types(op, dialect, in, out))
                calls += sweep(random, (ref_call){op, dialect, in, out, .rank = 0});
    return calls;
}

int expect_every_value(support within, uint64_t seed) {
    rng random = {seed};
    int calls = 0;
    for (ref_op op = 0; op < REF_OP_COUNT; op++)
        for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++)
            if (within.ops >> op & 1 && within.dialects >> dialect & 1)
                calls += sweep_types(&random, &within, op, dialect);
    return calls;
}

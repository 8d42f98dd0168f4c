#include "engine/call_filter.h"

bool call_filter_includes(const call_filter *calls, const ref_call *call) {
    return support_includes(&calls->within, call) &&
           (!calls->inside_domain || domain_has_call(call));
}

static unsigned dialect_weight(const call_filter *calls, ref_op op, ref_dialect dialect) {
    if (!ref_has_dialect(op, dialect) ||
        (op != REF_MIN_MAX && !(calls->within.dialects >> dialect & 1)))
        return 0;
    /* These have many times the types of any other. */
    return dialect == REF_ONNX && (op == REF_QUANTIZE || op == REF_DEQUANTIZE) ? 5 : 1;
}

ref_dialect call_filter_dialect(rng *random, const call_filter *calls, ref_op op) {
    unsigned weights[REF_DIALECT_COUNT + 1] = {0};
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++)
        weights[dialect] = dialect_weight(calls, op, dialect);
    return (ref_dialect)RNG_WEIGHTED(random, weights);
}

generator_options call_filter_options(const call_filter *calls, ref_op op, ref_dialect dialect) {
    return (generator_options){.op = op,
                               .dialect = dialect,
                               .within = calls->within,
                               .inside_domain = calls->inside_domain};
}

bool call_filter_generate(rng *random, const call_filter *calls, ref_call *call, message *error) {
    unsigned weights[REF_OP_COUNT];
    for (ref_op op = 0; op < REF_OP_COUNT; op++)
        weights[op] = calls->within.ops >> op & 1;
    message_set(error, "the target takes none of the chosen ops in the chosen dialects");
    /* A kernel may declare an op, dialect and types of which only some go together. */
    for (int tries = 0; tries < 200; tries++) {
        const ref_op op = (ref_op)RNG_WEIGHTED(random, weights);
        const ref_dialect dialect = call_filter_dialect(random, calls, op);
        if (!weights[op] || dialect == REF_DIALECT_COUNT)
            continue;
        const generator_options options = call_filter_options(calls, op, dialect);
        if (generate_call(random, &options, call, error))
            return true;
    }
    return false;
}

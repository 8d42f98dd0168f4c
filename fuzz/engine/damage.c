#include "engine/damage.h"

#include "case/case.h"
#include "engine/steering.h"

#include <math.h>
#include <string.h>

enum field {
    DIALECT,
    IN,
    OUT,
    RANK,
    DIMENSION,
    LAYOUT,
    AXIS,
    BLOCK,
    CLAMP,
    FACTOR,
    ZERO_POINT,
    NUDGED,
    OUTPUT,
    VALUE,
    NOTHING
};
/* The spare codes change nothing, so that most calls have a single fault, which no other hides. */
enum { FIELD_CODES = NOTHING + 6 };

damage damage_decode(const uint8_t *bytes) {
    damage change = {bytes[0], bytes[1], 0};
    for (size_t i = DAMAGE_BYTES; i-- > 2;)
        change.value = change.value << 8 | bytes[i];
    return change;
}

static uint64_t invent_float(rng *random) {
    static const double edges[] = {0,     NAN,     INFINITY, 1,     0x1p-149,   0x1p-134, 0x1p-25,
                                   65520, 0x1p127, 0x1p-8,   0x1p7, 0x1.ffp127, 0x1p-133, 0x1p-24};
    const double edge = RNG_PICK(random, edges);
    const double value = rng_percent(random, 25) ? -edge : edge;
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits + ((uint64_t)rng_between(random, -1, 1) << 29); /* an ulp of f32 */
}

static uint64_t invent_value(rng *random) {
    static const unsigned weights[] = {25, 30, 30, 10, 5};
    switch (RNG_WEIGHTED(random, weights)) {
    case 0:
        return (uint64_t)rng_between(random, -9, 18);
    case 1: {
        const uint64_t power = UINT64_C(1) << rng_below(random, rng_percent(random, 75) ? 17 : 64);
        const uint64_t edge = rng_percent(random, 35) ? -power : power;
        return edge + (uint64_t)rng_between(random, -1, 1);
    }
    case 2:
        return invent_float(random);
    case 3:
        return steering_operand(random);
    default:
        return rng_next(random);
    }
}

void damage_invent(rng *random, uint8_t *bytes) {
    bytes[0] = (uint8_t)rng_next(random);
    bytes[1] = (uint8_t)rng_next(random);
    const uint64_t value = invent_value(random);
    for (size_t i = 2; i < DAMAGE_BYTES; i++)
        bytes[i] = (uint8_t)(value >> 8 * (i - 2));
}

static double float_of(damage change) {
    double value = 0;
    memcpy(&value, &change.value, sizeof value);
    return value;
}

static int32_t integer_of(damage change) {
    return (int32_t)(uint32_t)change.value;
}

static void damage_shape(damage change, ref_call *call) {
    switch (change.field) {
    case IN:
        call->in = (ref_type)(change.value % REF_TYPE_COUNT);
        break;
    case RANK:
        for (size_t i = call->rank; i < REF_MAX_RANK; i++)
            call->shape[i] = 1;
        call->rank = change.value % (REF_MAX_RANK + 1);
        break;
    case DIMENSION:
        call->shape[rng_below(&(rng){change.index}, call->rank)] = change.value;
        break;
    case LAYOUT:
        call->layout = (ref_layout)(change.value % (REF_OI + 1));
        break;
    case AXIS:
        call->axis = integer_of(change);
        break;
    case BLOCK:
        call->block = change.value;
        break;
    case VALUE:
        if (call->op == REF_DYNAMIC_QUANTIZE)
            ref_store(REF_F32, call->x, change.index % 4, ref_round_to(REF_F32, float_of(change)));
        break;
    default:
        break;
    }
}

static void damage_params(damage change, ref_call *call) {
    ref_params *params = &call->params[change.index / 2 % call->param_count];
    const bool is_float_op = call->op == REF_QUANTIZE || call->op == REF_DEQUANTIZE;
    if (change.field == FACTOR && call->op == REF_RESCALE) {
        *(change.index % 2 ? &params->shift : &params->multiplier) = integer_of(change);
    } else if (change.field == FACTOR) {
        params->scale = float_of(change);
    } else if (change.field == ZERO_POINT) {
        params->zero_point = integer_of(change);
    } else if (change.field == NUDGED && is_float_op) {
        call->has_nudged = true;
        *(change.index % 2 ? &params->nudged_max : &params->nudged_min) = float_of(change);
    } else if (change.field == OUTPUT && call->op == REF_REQUANTIZE && change.index % 2) {
        call->out_scale = float_of(change);
    } else if (change.field == OUTPUT && !is_float_op) {
        call->out_zero_point = integer_of(change);
    }
}

void damage_apply(damage change, ref_call *call) {
    change.field %= FIELD_CODES;
    if (change.field == DIALECT && call->op != REF_MIN_MAX)
        call->dialect = (ref_dialect)(change.value % REF_DIALECT_COUNT);
    if (change.field == OUT && (op_gives_tensor(call->op) || call->op == REF_CHOOSE_PARAMS))
        call->out = (ref_type)(change.value % REF_TYPE_COUNT);
    if (change.field == CLAMP && op_gives_tensor(call->op)) {
        call->has_clamp = true;
        *(change.index % 2 ? &call->out_max : &call->out_min) = integer_of(change);
    }
    if (change.field >= FACTOR && change.field <= VALUE && call->op == REF_SPLIT_MULTIPLIER)
        call->real = float_of(change);
    if (change.field >= FACTOR && change.field <= VALUE && call->op == REF_CHOOSE_PARAMS)
        *(change.index % 2 ? &call->max : &call->min) = float_of(change);
    if (op_takes_tensor(call->op))
        damage_shape(change, call);
    if (call->param_count)
        damage_params(change, call);
}

void damage_round_floats(ref_call *call) {
    double *const fields[] = {&call->out_scale, &call->min, &call->max};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        *fields[i] = ref_round_to(REF_F32, *fields[i]);
    const ref_type type = ref_scale_type(call);
    for (ref_params *at = call->params; at && at < call->params + call->param_count; at++) {
        if (type != REF_F64)
            at->scale = ref_round_to(REF_F32, at->scale);
        if (type == REF_F16 || type == REF_BF16)
            at->scale = ref_round_to(type, at->scale);
        at->nudged_min = ref_round_to(REF_F32, at->nudged_min);
        at->nudged_max = ref_round_to(REF_F32, at->nudged_max);
    }
}

void damage_print(FILE *out, const ref_call *call) {
    fprintf(out, "%s, %s, %s to %s, layout %d, axis %d, block %zu, shape", ref_op_name(call->op),
            ref_dialect_name(call->dialect), ref_type_of(call->in)->name,
            ref_type_of(call->out)->name, call->layout, call->axis, call->block);
    for (size_t i = 0; i < call->rank; i++)
        fprintf(out, " %zu", call->shape[i]);
    fprintf(out, "\nout_scale %a, out_zero_point %d, real %a, min %a, max %a\n", call->out_scale,
            call->out_zero_point, call->real, call->min, call->max);
    if (call->has_clamp)
        fprintf(out, "clamp %d to %d\n", call->out_min, call->out_max);
    for (size_t i = 0; i < call->param_count; i++) {
        const ref_params *at = &call->params[i];
        fprintf(out, "[%zu] scale %a, zero_point %d, multiplier %d, shift %d", i, at->scale,
                at->zero_point, at->multiplier, at->shift);
        if (call->has_nudged)
            fprintf(out, ", nudged %a to %a", at->nudged_min, at->nudged_max);
        fputc('\n', out);
    }
}

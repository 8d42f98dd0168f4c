#include "case/fields.h"

#define FIELD(member, type) ((param_field){#member, type, offsetof(ref_params, member)})

static param_fields scale_and_zero_point(const ref_call *call, bool with_nudged) {
    return (param_fields){with_nudged ? 4 : 2,
                          {FIELD(scale, ref_scale_type(call)), FIELD(zero_point, REF_I32),
                           FIELD(nudged_min, REF_F32), FIELD(nudged_max, REF_F32)}};
}

param_fields call_fields(const ref_call *call) {
    if (call->op == REF_RESCALE)
        return (param_fields){
            3, {FIELD(multiplier, REF_I32), FIELD(shift, REF_I32), FIELD(zero_point, REF_I32)}};
    return op_takes_params(call->op) ? scale_and_zero_point(call, call->has_nudged)
                                     : (param_fields){0};
}

param_fields result_fields(const ref_call *call) {
    switch (call->op) {
    case REF_SPLIT_MULTIPLIER:
        return (param_fields){2, {FIELD(multiplier, REF_I32), FIELD(shift, REF_I32)}};
    case REF_CHOOSE_PARAMS:
    case REF_DYNAMIC_QUANTIZE:
        return scale_and_zero_point(call, call->dialect == REF_ONE);
    case REF_MIN_MAX:
        return (param_fields){2,
                              {{"min", REF_F32, offsetof(ref_params, nudged_min)},
                               {"max", REF_F32, offsetof(ref_params, nudged_max)}}};
    default:
        return (param_fields){0};
    }
}

static ref_type storage_of(const param_field *field) {
    return field->type == REF_I32 ? REF_I32 : REF_F64;
}

double field_get(const param_field *field, const ref_params *params) {
    return ref_load(storage_of(field), (const char *)params + field->offset, 0);
}

void field_set(const param_field *field, ref_params *params, double value) {
    ref_store(storage_of(field), (char *)params + field->offset, 0, value);
}

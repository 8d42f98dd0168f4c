/* The calls that have no result. */
#include "blocks/blocks.h"

#include <float.h>

static const ref_refusal accepted;

static ref_refusal check_types(const ref_call *call) {
    return unless((unsigned)call->in < REF_TYPE_COUNT && (unsigned)call->out < REF_TYPE_COUNT &&
                      ref_takes_types(call),
                  ref_op_takes(call->op, REF_IN) ? REF_IN : REF_OUT,
                  "this op and dialect do not take these types");
}

static ref_refusal check_size(const ref_shape *shape, ref_field field) {
    if (shape->rank > REF_MAX_RANK)
        return unless(false, field, "the rank is above 8");
    for (size_t i = 0; i < shape->rank; i++)
        if (shape->dims[i] == 0)
            return accepted;
    size_t room = SIZE_MAX / sizeof(double);
    for (size_t i = 0; i < shape->rank; i++)
        room /= shape->dims[i];
    return unless(room > 0, field, "the element count overflows");
}

static ref_refusal check_shape(const ref_call *call) {
    const ref_refusal refusal = check_size(&call->shape, REF_SHAPE);
    return refusal.reason ? refusal : check_size(&call->w_shape, REF_W_SHAPE);
}

static ref_refusal check_layout(const ref_call *call) {
    const int rank = (int)call->shape.rank;
    if (call->layout != REF_PER_AXIS && call->axis != 0)
        return unless(false, REF_AXIS, "cannot be given with this layout");
    switch (call->layout) {
    case REF_PER_TENSOR:
        return accepted;
    case REF_PER_AXIS:
        return unless(call->axis >= -rank && call->axis < rank, REF_AXIS,
                      "must be in -rank..rank-1");
    case REF_OHWI:
    case REF_IHWC:
        return unless(rank == 4, REF_LAYOUT, "OHWI and IHWC need a shape of rank 4");
    case REF_OI:
        return unless(rank == 2, REF_LAYOUT, "OI needs a shape of rank 2");
    }
    return unless(false, REF_LAYOUT, "unknown");
}

static ref_refusal check_block(const ref_call *call) {
    return unless(call->block == 0 || call->layout == REF_PER_AXIS, REF_BLOCK, "needs an axis");
}

static bool is_among(ref_type type, ref_set types) {
    return (unsigned)type <= REF_E8M0 && ref_set_has(types | REF_BIT(REF_NO_TYPE), type);
}

static ref_refusal check_scale_type(const ref_call *call) {
    if (call->in == REF_F64)
        return unless(!call->scale_type && !call->precision,
                      call->scale_type ? REF_SCALE_TYPE : REF_PRECISION,
                      "f64 data does not take it");
    if (!is_among(call->scale_type, ONNX_FLOATS | TYPE(E8M0)))
        return unless(false, REF_SCALE_TYPE, "must be f32, f16, bf16 or e8m0");
    return unless(is_among(call->precision, ONNX_FLOATS), REF_PRECISION,
                  "must be f32, f16 or bf16");
}

static ref_refusal check_symmetric(const ref_call *call) {
    return unless(!call->symmetric ||
                      ref_set_has(call->variant->extras->symmetric_types, call->out),
                  REF_SYMMETRIC, "this dialect does not have it for this output type");
}

static ref_refusal check_taken(const ref_call *call, ref_field first, ref_field end) {
    for (ref_field field = first; field < end; field++)
        if (ref_is_given(call, field) && !ref_takes(call, field))
            return unless(false, field, "this op does not have it in this dialect");
    return accepted;
}

static ref_refusal check_attributes_taken(const ref_call *call) {
    return check_taken(call, REF_SLOT_COUNT, REF_FIELD_COUNT);
}

static ref_refusal check_layer(const ref_call *call) {
    const ref_layer *layer = ref_op_of(call->op)->layer;
    return layer ? layer->check_attributes(call) : accepted;
}

static ref_refusal check_format(const ref_call *call) {
    return ref_has_blocks(call->op) ? ref_check_block_attributes(call) : accepted;
}

ref_refusal ref_check_attributes(const ref_call *call) {
    static ref_refusal (*const checks[])(const ref_call *) = {
        check_types, check_shape,      check_layout,    check_attributes_taken,
        check_block, check_scale_type, check_symmetric, check_layer,
        check_format};
    ref_refusal refusal = accepted;
    for (size_t i = 0; i < sizeof checks / sizeof *checks && !refusal.reason; i++)
        refusal = checks[i](call);
    return refusal;
}

static ref_limits zero_point_limits(ref_type type) {
    if (ref_type_of(type)->is_integer)
        return (ref_limits){ref_range_of(type), "outside its type"};
    return (ref_limits){{0, 0}, "must be 0 for a float8 or float4 type"};
}

static ref_limits usual_limits(const ref_call *call, ref_field slot) {
    const ref_role role = ref_field_of(slot)->role;
    if (role == REF_ROLE_SCALE)
        return (ref_limits){ref_positive_range_of(ref_slot_type(call, slot)),
                            "must be positive and finite in its type"};
    if (role == REF_ROLE_ZERO_POINT)
        return zero_point_limits(ref_zero_point_type(call, slot));
    if (role == REF_ROLE_MULTIPLIER)
        return (ref_limits){{0, INT32_MAX}, "must not be negative"};
    if (role == REF_ROLE_CLAMP && !ref_type_of(call->out)->is_integer)
        return (ref_limits){{1, 0}, "only an integer output can be clamped"};
    if (role == REF_ROLE_CLAMP)
        return (ref_limits){ref_range_of(call->out), "outside the output type"};
    if (role == REF_ROLE_REAL)
        return (ref_limits){{0, DBL_MAX}, "must be finite and not negative"};
    if (role == REF_ROLE_EXTREME)
        return (ref_limits){ref_range_of(REF_F32), "must be a finite f32"};
    return (ref_limits){ANY_VALUE, "must not be NaN"};
}

ref_limits ref_limits_of(const ref_call *call, ref_field slot) {
    const ref_extras *extras = call->variant->extras;
    ref_limits limits = usual_limits(call, slot);
    if (extras && extras->limit)
        extras->limit(call, slot, &limits);
    return limits;
}

static ref_refusal check_count(const ref_call *call, ref_field slot) {
    const ref_use use = ref_op_of(call->op)->takes[slot];
    if (!ref_is_given(call, slot))
        return unless(!ref_requires(call, slot) && !ref_is_given(call, ref_partner_of(slot)), slot,
                      "missing");
    return unless(ref_count_fits(call, use.grain, call->slots[slot].count), slot,
                  "the count does not fit the axis or the blocks");
}

bool ref_is_e8m0(double scale) {
    int exponent = 0;
    return frexp(scale, &exponent) == 0.5 && ref_contains(ref_range_of(REF_E8M0), scale);
}

static ref_refusal check_values(const ref_call *call, ref_field slot) {
    const ref_tensor *values = &call->slots[slot];
    if (ref_op_of(call->op)->takes[slot].grain == REF_EACH_BLOCK)
        return accepted; /* the op checks these, since they may be 0 or NaN */
    const ref_field lower = ref_partner_of(slot);
    const ref_limits limits = ref_limits_of(call, slot);
    const bool is_signed = slot == REF_SCALE && ref_has_signed_scales(call);
    for (size_t i = 0; i < values->count; i++) {
        const double value = ref_get(values, i);
        if (slot == REF_SCALE && call->scale_type == REF_E8M0 && !ref_is_e8m0(value))
            return (ref_refusal){"an e8m0 must be a power of two from 2^-127 to 2^127", slot, i,
                                 true};
        if (!ref_contains(limits.values, is_signed ? fabs(value) : value))
            return (ref_refusal){limits.reason, slot, i, true};
        if (ref_must_share(call, slot) && value != ref_get(values, 0))
            return (ref_refusal){"must be one value when there is a w_scale", slot, i, true};
        if (lower < slot && ref_get(&call->slots[lower], i) > value)
            return (ref_refusal){"is above the upper limit that goes with it", lower, i, true};
    }
    return accepted;
}

ref_refusal ref_check(const ref_call *call) {
    const ref_op_info *op = ref_op_of(call->op);
    ref_refusal refusal = ref_check_attributes(call);
    if (!refusal.reason)
        refusal = check_taken(call, 0, REF_SLOT_COUNT);
    /* Any data is accepted, so a call may be checked before its `x` has been read. */
    for (ref_field slot = 0; slot < REF_X && !refusal.reason; slot++)
        refusal = check_count(call, slot);
    for (ref_field slot = 0; slot < REF_X && !refusal.reason; slot++)
        refusal = ref_is_given(call, slot) ? check_values(call, slot) : accepted;
    if (op->reduce && !ref_is_given(call, REF_X))
        return refusal;
    for (size_t i = 0; op->check && !refusal.reason && i < ref_channel_count(call); i++)
        refusal = op->check(call, i);
    return refusal;
}

#include "worker/members.h"

#define AT(member) offsetof(exactq_call, member)
#define SCALAR(name, stored) {#name, AT(desc.name), stored, 1, 0}
#define ARRAY(name, stored, count) {#name, AT(desc.name), stored, 0, AT(desc.count)}
#define IN_CALL(name, stored, room) {#name, AT(name), stored, room, 0}

const call_member call_members[] = {
    SCALAR(op, AS_INT32),
    SCALAR(dialect, AS_INT32),
    SCALAR(isa, AS_INT32),
    SCALAR(in, AS_INT32),
    SCALAR(out, AS_INT32),
    SCALAR(layout, AS_INT32),
    SCALAR(axis, AS_INT32),
    SCALAR(block, AS_SIZE),
    SCALAR(out_scale, AS_FLOAT),
    SCALAR(out_zero_point, AS_INT32),
    SCALAR(out_min, AS_INT32),
    SCALAR(out_max, AS_INT32),
    SCALAR(clamp, AS_BOOL),
    SCALAR(no_saturate, AS_BOOL),
    SCALAR(param_count, AS_SIZE),
    ARRAY(scale, AS_FLOAT, param_count),
    ARRAY(scale_f64, AS_DOUBLE, param_count),
    ARRAY(multiplier, AS_INT32, param_count),
    ARRAY(shift, AS_INT32, param_count),
    ARRAY(nudged_min, AS_FLOAT, param_count),
    ARRAY(nudged_max, AS_FLOAT, param_count),
    SCALAR(zero_point_count, AS_SIZE),
    ARRAY(zero_point, AS_INT32, zero_point_count),
    SCALAR(w_scale_count, AS_SIZE),
    ARRAY(w_scale, AS_FLOAT, w_scale_count),
    SCALAR(bias_count, AS_SIZE),
    ARRAY(bias, AS_INT32, bias_count),
    SCALAR(scale_type, AS_INT32),
    SCALAR(precision, AS_INT32),
    SCALAR(symmetric, AS_BOOL),
    SCALAR(rank, AS_SIZE),
    ARRAY(shape, AS_SIZE, rank),
    SCALAR(w_type, AS_INT32),
    SCALAR(w_rank, AS_SIZE),
    ARRAY(w_shape, AS_SIZE, w_rank),
    SCALAR(w_zero_point_count, AS_SIZE),
    ARRAY(w_zero_point, AS_INT32, w_zero_point_count),
    {"bias_i64", AT(bias_i64), AS_INT64, 0, AT(desc.bias_count)},
    IN_CALL(op, AS_INT32, 1),
    IN_CALL(y_count, AS_SIZE, 1),
    IN_CALL(y_rank, AS_SIZE, 1),
    IN_CALL(window, AS_INT32, 2),
    IN_CALL(stride, AS_INT32, 2),
    IN_CALL(dilation, AS_INT32, 2),
    IN_CALL(padding, AS_INT32, 4),
    IN_CALL(axis_count, AS_SIZE, 1),
    {"axes", AT(axes), AS_INT32, EXACTQ_MAX_RANK, AT(axis_count)},
    IN_CALL(beta, AS_FLOAT, 1),
};

const size_t call_member_count = sizeof call_members / sizeof *call_members;

_Static_assert(sizeof call_members / sizeof *call_members <= MAX_CALL_MEMBERS, "room for buffers");
_Static_assert(sizeof(exactq_op) == 4 && sizeof(int) == 4 && sizeof(bool) == 1,
               "members go on the wire at their own width");

size_t storage_width(storage stored) {
    static const size_t widths[] = {
        [AS_BOOL] = 1,  [AS_INT32] = 4, [AS_INT64] = 8, [AS_SIZE] = sizeof(size_t),
        [AS_FLOAT] = 4, [AS_DOUBLE] = 8};
    return widths[stored];
}

size_t array_length(const exactq_call *call, const call_member *member) {
    return *(const size_t *)member_in(call, member->count_offset);
}

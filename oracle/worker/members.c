#include "worker/members.h"

#define SCALAR(name, stored) {#name, offsetof(exactq_desc, name), stored, 0}
#define ARRAY(name, stored, count)                                                                 \
    {#name, offsetof(exactq_desc, name), stored, offsetof(exactq_desc, count)}

const desc_member desc_members[] = {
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
};

const size_t desc_member_count = sizeof desc_members / sizeof *desc_members;

_Static_assert(sizeof desc_members / sizeof *desc_members <= MAX_DESC_MEMBERS, "room for buffers");
_Static_assert(sizeof(exactq_op) == 4 && sizeof(int) == 4 && sizeof(bool) == 1,
               "members go on the wire at their own width");

size_t storage_width(storage stored) {
    static const size_t widths[] = {
        [AS_BOOL] = 1, [AS_INT32] = 4, [AS_SIZE] = sizeof(size_t), [AS_FLOAT] = 4, [AS_DOUBLE] = 8};
    return widths[stored];
}

size_t array_length(const exactq_desc *desc, const desc_member *member) {
    return *(const size_t *)member_in(desc, member->count_offset);
}

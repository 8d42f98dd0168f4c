#include "formats.h"

#include <float.h>
#include <math.h>

static const ref_type_info types[] = {
    [REF_NO_TYPE] = {"none", 0, false, 0, 0},
    [REF_F64] = {"f64", 64, false, -DBL_MAX, DBL_MAX},
    [REF_F32] = {"f32", 32, false, -FLT_MAX, FLT_MAX},
    [REF_F16] = {"f16", 16, false, -65504, 65504},
    [REF_BF16] = {"bf16", 16, false, -0x1.fep127, 0x1.fep127},
    [REF_I32] = {"i32", 32, true, INT32_MIN, INT32_MAX},
    [REF_I16] = {"i16", 16, true, -32768, 32767},
    [REF_U16] = {"u16", 16, true, 0, 65535},
    [REF_I8] = {"i8", 8, true, -128, 127},
    [REF_U8] = {"u8", 8, true, 0, 255},
    [REF_I4] = {"i4", 4, true, -8, 7},
    [REF_U4] = {"u4", 4, true, 0, 15},
    [REF_I2] = {"i2", 2, true, -2, 1},
    [REF_U2] = {"u2", 2, true, 0, 3},
    [REF_F8E4M3FN] = {"f8e4m3fn", 8, false, -448, 448},
    [REF_F8E4M3FNUZ] = {"f8e4m3fnuz", 8, false, -240, 240},
    [REF_F8E5M2] = {"f8e5m2", 8, false, -57344, 57344},
    [REF_F8E5M2FNUZ] = {"f8e5m2fnuz", 8, false, -57344, 57344},
    [REF_F4E2M1] = {"f4e2m1", 4, false, -6, 6},
    [REF_I64] = {"i64", 64, true, -0x1p63, 0x1p63 - 1024}, /* the greatest that a double holds */
    [REF_E8M0] = {"e8m0", 8, false, 0x1p-127, 0x1p127},
};

_Static_assert(sizeof types / sizeof *types == REF_E8M0 + 1, "each type needs a row");

static const float_format formats[REF_TYPE_COUNT] = {
    [REF_F64] = {52, 1023, SPECIALS_IEEE, 0x7ff8000000000000},
    [REF_F32] = {23, 127, SPECIALS_IEEE, 0x7fc00000},
    [REF_F16] = {10, 15, SPECIALS_IEEE, 0x7e00},
    [REF_BF16] = {7, 127, SPECIALS_IEEE, 0x7fc0},
    [REF_F8E4M3FN] = {3, 7, SPECIALS_FN, 0x7f},
    [REF_F8E4M3FNUZ] = {3, 8, SPECIALS_FNUZ, 0x80},
    [REF_F8E5M2] = {2, 15, SPECIALS_IEEE, 0x7e},
    [REF_F8E5M2FNUZ] = {2, 16, SPECIALS_FNUZ, 0x80},
    [REF_F4E2M1] = {1, 1, SPECIALS_NONE, 0},
};

const ref_type_info *ref_type_of(ref_type type) {
    return &types[type];
}

const float_format *ref_format_of(ref_type type) {
    return &formats[type];
}

ref_interval ref_range_of(ref_type type) {
    return (ref_interval){types[type].min, types[type].max};
}

int ref_precision_of(ref_type type) {
    return formats[type].fraction_bits + 1;
}

ref_interval ref_positive_range_of(ref_type type) {
    const int least_exponent = 1 - formats[type].bias - formats[type].fraction_bits;
    return (ref_interval){ldexp(1, least_exponent), types[type].max};
}

ref_interval ref_normal_range_of(ref_type type) {
    return (ref_interval){ldexp(1, 1 - formats[type].bias), types[type].max};
}

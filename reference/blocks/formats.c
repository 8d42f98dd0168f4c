/* The table of formats, and the codes of MX and NVFP4. */
#include "blocks/blocks.h"

static const ref_block_format_info formats[REF_FORMAT_COUNT] = {
    [REF_NO_FORMAT] = {"none", 1, 0, 0},
    [REF_Q8_0] = {"q8_0", 32, 34, 8},
    [REF_Q8_1] = {"q8_1", 32, 36, 8},
    [REF_Q4_0] = {"q4_0", 32, 18, 4},
    [REF_Q4_1] = {"q4_1", 32, 20, 4},
    [REF_Q5_0] = {"q5_0", 32, 22, 5},
    [REF_Q5_1] = {"q5_1", 32, 24, 5},
    [REF_Q8_K] = {"q8_K", 256, 292, 8},
    [REF_Q4_K] = {"q4_K", 256, 144, 4},
    [REF_Q5_K] = {"q5_K", 256, 176, 5},
    [REF_Q6_K] = {"q6_K", 256, 210, 6},
    [REF_MXFP4] = {"mxfp4", 32, 17, 4},
    [REF_MXFP8_E4M3] = {"mxfp8_e4m3", 32, 0, 8},
    [REF_MXFP8_E5M2] = {"mxfp8_e5m2", 32, 0, 8},
    [REF_MXFP6_E2M3] = {"mxfp6_e2m3", 32, 0, 6},
    [REF_MXFP6_E3M2] = {"mxfp6_e3m2", 32, 0, 6},
    [REF_MXINT8] = {"mxint8", 32, 0, 8},
    [REF_NVFP4] = {"nvfp4", 16, 0, 4},
};

/* mxint8's steps of 1/64 are those of a float whose only binade is 1..2. */
static const element_type element_types[REF_FORMAT_COUNT] = {
    [REF_MXFP4] = {{1, 1, SPECIALS_NONE, 0}, 6},
    [REF_MXFP8_E4M3] = {{3, 7, SPECIALS_FN, 0x7f}, 448},
    [REF_MXFP8_E5M2] = {{2, 15, SPECIALS_IEEE, 0x7e}, 57344},
    [REF_MXFP6_E2M3] = {{3, 1, SPECIALS_NONE, 0}, 7.5},
    [REF_MXFP6_E3M2] = {{2, 3, SPECIALS_NONE, 0}, 28},
    [REF_MXINT8] = {{6, 1, SPECIALS_NONE, 0}, 127.0 / 64},
    [REF_NVFP4] = {{1, 1, SPECIALS_NONE, 0}, 6},
};

enum { E8M0_BIAS = 127, E8M0_NAN = 255, E5M2_INFINITY = 0x7c, E5M2_FRACTION = 3 };
enum { F32_INFINITY = 0x7f800000, F32_QUIET = 0x400000, F32_TO_E5M2_SHIFT = 21 };

const ref_block_format_info *ref_block_format_of(ref_block_format format) {
    return &formats[format];
}

const element_type *ref_element_type_of(ref_block_format format) {
    return &element_types[format];
}

number ref_round_element(ref_block_format format, number (*to_integer)(number), number value) {
    if (is_nan(value))
        return integer(0);
    if (is_zero(value))
        return value;
    const element_type *type = &element_types[format];
    const number largest = from_double(type->largest);
    if (less(largest, absolute(value)))
        return with_sign_of(value, largest);
    const long least_normal = 1 - type->format.bias, leading_bit = exponent_of(value) - 1;
    const long last_bit =
        (leading_bit > least_normal ? leading_bit : least_normal) - type->format.fraction_bits;
    return times_two_to(to_integer(times_two_to(value, -last_bit)), last_bit);
}

static unsigned sign_bit_of(ref_block_format format) {
    return (1U << formats[format].element_bits) / 2;
}

double ref_element_value(ref_block_format format, unsigned code) {
    if (format == REF_MXINT8)
        return ldexp((int8_t)code, -6);
    const element_type *type = &element_types[format];
    const unsigned unsigned_code = code & ~sign_bit_of(format);
    double magnitude = ref_decode_magnitude(&type->format, unsigned_code);
    if (magnitude > type->largest)
        magnitude = unsigned_code == E5M2_INFINITY ? INFINITY : NAN;
    return code == unsigned_code ? magnitude : -magnitude;
}

double ref_scale_value(ref_block_format format, unsigned code) {
    if (format == REF_NVFP4)
        return ref_element_value(REF_MXFP8_E4M3, code);
    return code == E8M0_NAN ? NAN : ldexp(1, (int)code - E8M0_BIAS);
}

unsigned ref_element_code(ref_block_format format, double value) {
    if (format == REF_MXINT8)
        return (uint8_t)(int)ldexp(value, 6);
    const float_format *type = &element_types[format].format;
    const uint64_t code = isnan(value)   ? type->nan
                          : isinf(value) ? E5M2_INFINITY
                                         : ref_encode_magnitude(type, fabs(value));
    return (unsigned)code | (signbit(value) ? sign_bit_of(format) : 0);
}

bool ref_is_element(ref_block_format format, double value) {
    const element_type *type = &element_types[format];
    if (isnan(value))
        return type->format.specials != SPECIALS_NONE;
    if (isinf(value))
        return type->format.specials == SPECIALS_IEEE;
    if (fabs(value) > type->largest)
        return format == REF_MXINT8 && value == -2;
    const double held = ref_element_value(format, ref_element_code(format, value));
    return held == value && !signbit(held) == !signbit(value);
}

bool ref_is_block_scale(ref_block_format format, double value) {
    if (isnan(value))
        return true;
    return format == REF_NVFP4 ? value >= 0 && ref_is_element(REF_MXFP8_E4M3, value)
                               : ref_is_e8m0(value);
}

/* A double does not carry a NaN's fraction on every host, so these two go by the f32's bits. */
static unsigned code_at(ref_block_format format, const ref_tensor *values, size_t index) {
    const double value = ref_load(REF_F32, values->data, index);
    if (!isnan(value))
        return ref_element_code(format, value);
    const unsigned bits = (unsigned)ref_load_bits(REF_F32, values->data, index);
    const unsigned sign = bits >> 31 << 7, fraction = bits >> F32_TO_E5M2_SHIFT & E5M2_FRACTION;
    if (format == REF_MXFP8_E5M2 && fraction)
        return sign | E5M2_INFINITY | fraction;
    return sign | ref_element_code(format, NAN);
}

static void put_code(ref_block_format format, const ref_tensor *values, size_t index,
                     unsigned code) {
    const double value = ref_element_value(format, code);
    const unsigned fraction =
        format == REF_MXFP8_E5M2 ? (code & E5M2_FRACTION) << F32_TO_E5M2_SHIFT : F32_QUIET;
    if (isnan(value))
        ref_store_bits(REF_F32, values->data, index, code >> 7 << 31 | F32_INFINITY | fraction);
    else
        ref_store(REF_F32, values->data, index, value);
}

void ref_pack_elements(ref_block_format format, const ref_tensor *values, uint8_t *packed) {
    unsigned pending = 0;
    int pending_bits = 0;
    for (size_t i = 0; i < values->count; i++) {
        pending |= code_at(format, values, i) << pending_bits;
        pending_bits += formats[format].element_bits;
        for (; pending_bits >= 8; pending_bits -= 8, pending >>= 8)
            *packed++ = (uint8_t)pending;
    }
}

void ref_unpack_elements(ref_block_format format, const uint8_t *packed, const ref_tensor *values) {
    const int width = formats[format].element_bits;
    unsigned pending = 0;
    int pending_bits = 0;
    for (size_t i = 0; i < values->count; i++, pending_bits -= width, pending >>= width) {
        for (; pending_bits < width; pending_bits += 8)
            pending |= (unsigned)*packed++ << pending_bits;
        put_code(format, values, i, pending & ((1U << width) - 1));
    }
}

void ref_pack_scales(ref_block_format format, const ref_tensor *values, uint8_t *packed) {
    if (format == REF_NVFP4)
        ref_pack_elements(REF_MXFP8_E4M3, values, packed);
    for (size_t i = 0; format != REF_NVFP4 && i < values->count; i++) {
        const double scale = ref_get(values, i);
        packed[i] = (uint8_t)(isnan(scale) ? E8M0_NAN : ilogb(scale) + E8M0_BIAS);
    }
}

void ref_unpack_scales(ref_block_format format, const uint8_t *packed, const ref_tensor *values) {
    if (format == REF_NVFP4)
        ref_unpack_elements(REF_MXFP8_E4M3, packed, values);
    for (size_t i = 0; format != REF_NVFP4 && i < values->count; i++)
        ref_store(REF_F32, values->data, i, ref_scale_value(format, packed[i]));
}

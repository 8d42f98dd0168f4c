/* Elements in memory. Every conversion here is exact: nothing rounds. */
#include "formats.h"

#include <math.h>
#include <string.h>

typedef union word {
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} word;

static uint64_t low_bits(int count) {
    return (UINT64_C(1) << count) - 1;
}

size_t ref_bytes(ref_type type, size_t count) {
    const size_t bits = (size_t)ref_type_of(type)->bits;
    return count / 8 * bits + (count % 8 * bits + 7) / 8;
}

uint64_t ref_load_bits(ref_type type, const void *data, size_t index) {
    const uint8_t *bytes = data;
    const int bits = ref_type_of(type)->bits;
    word element;
    switch (bits) {
    case 64:
        memcpy(&element, bytes + index * 8, 8);
        return element.u64;
    case 32:
        memcpy(&element, bytes + index * 4, 4);
        return element.u32;
    case 16:
        memcpy(&element, bytes + index * 2, 2);
        return element.u16;
    default:
        return (bytes[index * bits / 8] >> (index * bits % 8)) & low_bits(bits);
    }
}

void ref_store_bits(ref_type type, void *data, size_t index, uint64_t bits) {
    uint8_t *bytes = data;
    const int width = ref_type_of(type)->bits;
    switch (width) {
    case 64:
        memcpy(bytes + index * 8, &bits, 8);
        break;
    case 32:
        memcpy(bytes + index * 4, &(uint32_t){(uint32_t)bits}, 4);
        break;
    case 16:
        memcpy(bytes + index * 2, &(uint16_t){(uint16_t)bits}, 2);
        break;
    case 8:
        bytes[index] = (uint8_t)bits;
        break;
    default: {
        uint8_t *byte = &bytes[index * width / 8];
        const size_t position = index * width % 8;
        const uint64_t mask = low_bits(width) << position;
        *byte = (uint8_t)((*byte & ~mask) | ((bits << position) & mask));
    }
    }
}

double ref_decode_magnitude(const float_format *format, uint64_t code) {
    const int exponent = (int)(code >> format->fraction_bits);
    const uint64_t fraction = code & low_bits(format->fraction_bits);
    if (exponent == 0)
        return ldexp((double)fraction, 1 - format->bias - format->fraction_bits);
    const uint64_t significand = fraction + (UINT64_C(1) << format->fraction_bits);
    return ldexp((double)significand, exponent - format->bias - format->fraction_bits);
}

uint64_t ref_encode_magnitude(const float_format *format, double magnitude) {
    const int least_normal = 1 - format->bias;
    const int exponent = magnitude < ldexp(1, least_normal) ? least_normal : ilogb(magnitude);
    const uint64_t significand = (uint64_t)ldexp(magnitude, format->fraction_bits - exponent);
    /* A normal number's leading bit carries into the exponent field. */
    return ((uint64_t)(exponent - least_normal) << format->fraction_bits) + significand;
}

static uint64_t infinity_code(ref_type type) {
    return low_bits(ref_type_of(type)->bits - 1) & ~low_bits(ref_format_of(type)->fraction_bits);
}

static double decode_small_float(ref_type type, uint64_t bits) {
    const float_format *format = ref_format_of(type);
    const uint64_t code = bits & low_bits(ref_type_of(type)->bits - 1);
    if (format->specials == SPECIALS_FNUZ && bits == format->nan)
        return NAN;
    double magnitude = ref_decode_magnitude(format, code);
    if (magnitude > ref_type_of(type)->max)
        magnitude = code == infinity_code(type) ? INFINITY : NAN;
    return bits == code ? magnitude : -magnitude;
}

static uint64_t encode_small_float(ref_type type, double value) {
    const float_format *format = ref_format_of(type);
    const double magnitude = fabs(value);
    const uint64_t code =
        magnitude == INFINITY ? infinity_code(type) : ref_encode_magnitude(format, magnitude);
    if (!signbit(value) || (code == 0 && format->specials == SPECIALS_FNUZ))
        return code;
    return code | UINT64_C(1) << (ref_type_of(type)->bits - 1);
}

double ref_load(ref_type type, const void *data, size_t index) {
    /* Most parameters have one of these two types, and each element reads several. */
    if (type == REF_F32 || type == REF_I32) {
        word element;
        memcpy(&element, (const uint8_t *)data + index * 4, 4);
        return type == REF_F32 ? (double)element.f32 : (int32_t)element.u32;
    }
    const ref_type_info *info = ref_type_of(type);
    const uint64_t bits = ref_load_bits(type, data, index);
    if (type == REF_F64)
        return (word){.u64 = bits}.f64;
    if (type == REF_I64)
        return (double)(int64_t)bits;
    if (!info->is_integer)
        return decode_small_float(type, bits);
    const int64_t value = (int64_t)bits;
    return (double)(value > (int64_t)info->max ? value - (INT64_C(1) << info->bits) : value);
}

static uint64_t encode(ref_type type, double value) {
    if (ref_type_of(type)->is_integer)
        return (uint64_t)(int64_t)value;
    if (isnan(value))
        return ref_format_of(type)->nan;
    if (type == REF_F64)
        return (word){.f64 = value}.u64;
    if (type == REF_F32)
        return (word){.f32 = (float)value}.u32;
    return encode_small_float(type, value);
}

void ref_store(ref_type type, void *data, size_t index, double value) {
    ref_store_bits(type, data, index, encode(type, value));
}

void ref_put(const ref_tensor *tensor, size_t index, double value) {
    const ref_type type = tensor->type;
    const bool is_finite = ref_contains(ref_range_of(type), value);
    const bool is_exact = type == REF_F64 ||
                          (type == REF_F32 && is_finite && (float)value == value) ||
                          (ref_type_of(type)->is_integer && is_finite && floor(value) == value);
    ref_store(type, tensor->data, index, is_exact ? value : ref_round_to(type, value));
}

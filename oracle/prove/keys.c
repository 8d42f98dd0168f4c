#include "prove/steps.h"

enum { F32_LOWEST_KEY = 0x007fffff }; /* of -inf; its complement is that of +inf */

uint32_t zero_key(ref_type type) {
    return ref_type_of(type)->min < 0 ? (uint32_t)(key_count(type) / 2) : 0;
}

uint32_t key_bits(ref_type type, uint32_t key) {
    const ref_type_info *info = ref_type_of(type);
    const uint32_t sign = (uint32_t)(key_count(type) / 2);
    if (info->is_integer)
        return info->min < 0 ? key ^ sign : key;
    return key < sign ? key ^ (sign | (sign - 1)) : key ^ sign;
}

double bits_value(ref_type type, uint32_t bits) {
    uint64_t storage = 0;
    ref_store_bits(type, &storage, 0, bits);
    return ref_load(type, &storage, 0);
}

uint32_t value_bits(ref_type type, double value) {
    uint64_t storage = 0;
    ref_store(type, &storage, 0, value);
    return (uint32_t)ref_load_bits(type, &storage, 0);
}

double key_value(ref_type type, uint32_t key) {
    return bits_value(type, key_bits(type, key));
}

size_t cut_into_pieces(const parameter_set *set, key_range keys, key_range pieces[MAX_PIECES]) {
    const uint32_t half = (uint32_t)(key_count(set->call.in) / 2);
    uint32_t starts[MAX_PIECES - 1] = {half, half, half};
    if (set->call.in == REF_F32) {
        starts[0] = F32_LOWEST_KEY;
        starts[2] = ~(uint32_t)F32_LOWEST_KEY + 1;
    } else if (set->call.in == REF_I32) {
        const int32_t zero_point = (int32_t)set->terms.zero_point;
        starts[zero_point < 0 ? 0 : 2] = half + (uint32_t)zero_point;
    }
    size_t count = 0;
    for (size_t i = 0; i < MAX_PIECES - 1; i++) {
        if (keys.first < starts[i] && starts[i] <= keys.last) {
            pieces[count++] = (key_range){keys.first, starts[i] - 1};
            keys.first = starts[i];
        }
    }
    pieces[count] = keys;
    return count + 1;
}

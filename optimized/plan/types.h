/* What planning knows about each element type. */
#ifndef EXACTQ_PLAN_TYPES_H
#define EXACTQ_PLAN_TYPES_H

#include "exactq/exactq.h"
#include "kernels/kernels.h"

#include <string.h>

typedef enum type_kind { KIND_NONE, KIND_FLOAT, KIND_INTEGER, KIND_MINIFLOAT } type_kind;

typedef struct type_info {
    type_kind kind;
    unsigned bits;
    int32_t min, max; /* of an integer */
    bool is_signed;   /* an integer type is, even where a chooser narrows `min` to 0 */
    minifloat format;
} type_info;

/* KIND_NONE for a value that names no type. */
const type_info *exactq_type_info(exactq_type type);

/* All zeros. gcc would clear a struct this large with an instruction that is slow to start. */
extern const constants exactq_no_constants;

/* For a list that ends with 0. */
static inline bool exactq_lists_type(const exactq_type *list, exactq_type type) {
    while (*list != 0 && *list != type)
        list++;
    return *list != 0;
}

/* Rounds to f16 or bf16, as the type says. */
float exactq_round_to_half(exactq_type type, float value);

static inline float round_to_type(exactq_type type, float value) {
    return type == EXACTQ_F32 ? value : exactq_round_to_half(type, value);
}

static inline int32_t bits_of_f32(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float f32_of_bits(int32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t bits_of_f64(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

#endif

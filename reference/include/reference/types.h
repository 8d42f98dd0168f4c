/* The types of values, and how tensors of them lie in memory. A double only carries a value from
 * place to place: the reference never computes a result with one. */
#ifndef EXACTQ_REFERENCE_TYPES_H
#define EXACTQ_REFERENCE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* NOLINTNEXTLINE(cert-int09-c,readability-enum-initial-value): the last one is an alias. */
typedef enum ref_type {
    REF_NO_TYPE, /* a type that was left out, or that the op does not have */
    REF_F64,
    REF_F32,
    REF_F16,
    REF_BF16,
    REF_I32,
    REF_I16,
    REF_U16,
    REF_I8,
    REF_U8,
    REF_I4,
    REF_U4,
    REF_I2,
    REF_U2,
    REF_F8E4M3FN,
    REF_F8E4M3FNUZ,
    REF_F8E5M2,
    REF_F8E5M2FNUZ,
    REF_F4E2M1,
    REF_I64,
    REF_TYPE_COUNT,
    REF_E8M0 = REF_TYPE_COUNT, /* only a scale_type: no tensor has it, and its scales are f32 */
    REF_FIRST_TYPE = REF_F64
} ref_type;

/* A set of types, of ops or of fields. Join sets with |. */
typedef uint64_t ref_set;
#define REF_BIT(enumerator) ((ref_set)1 << (enumerator))
_Static_assert(REF_TYPE_COUNT <= 64, "a ref_set holds any type");

static inline bool ref_set_has(ref_set set, unsigned member) {
    return set >> member & 1;
}

typedef struct ref_interval {
    double min, max;
} ref_interval;

static inline bool ref_contains(ref_interval interval, double value) {
    return value >= interval.min && value <= interval.max;
}

typedef struct ref_type_info {
    const char *name;
    int bits;
    bool is_integer;
    double min, max; /* the finite range */
} ref_type_info;

const ref_type_info *ref_type_of(ref_type type);
ref_interval ref_range_of(ref_type type);

/* Of a float type: its significant bits, its positive values, and its normal values. */
int ref_precision_of(ref_type type);
ref_interval ref_positive_range_of(ref_type type);
ref_interval ref_normal_range_of(ref_type type);

/* The nearest value of the type, with ties to even. It saturates if the type has no infinity, and
 * turns NaN into 0 if the type has no NaN. */
double ref_round_to(ref_type type, double value);

/* Elements lie in the host's byte order, and types narrower than a byte are packed. ref_store takes
 * a value of the type. */
size_t ref_bytes(ref_type type, size_t count);
double ref_load(ref_type type, const void *data, size_t index);
void ref_store(ref_type type, void *data, size_t index, double value);
uint64_t ref_load_bits(ref_type type, const void *data, size_t index);
void ref_store_bits(ref_type type, void *data, size_t index, uint64_t bits);

/* A flat list of values. Its `data` is NULL if it was left out. */
typedef struct ref_tensor {
    ref_type type;
    size_t count;
    void *data;
} ref_tensor;

/* A tensor of one value gives that value at every index. */
static inline double ref_get(const ref_tensor *tensor, size_t index) {
    return ref_load(tensor->type, tensor->data, tensor->count == 1 ? 0 : index);
}

/* Stores the nearest value of the tensor's type. */
void ref_put(const ref_tensor *tensor, size_t index, double value);

#endif

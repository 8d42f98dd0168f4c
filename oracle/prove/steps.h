/* Keys number the bit patterns of an input type in ascending order of value: for floats, from the
 * negative NaNs through -0 and +0 to the positive NaNs. A step is where a function of the key
 * changes, up or down, and a plateau is what lies between two steps. The key of a pair has that of
 * `w` in its high byte, and that of `x` in its low one. */
#ifndef ORACLE_PROVE_STEPS_H
#define ORACLE_PROVE_STEPS_H

#include "prove/sets.h"

enum { MAX_PIECES = 6, MOST_STEPS = 256, MOST_STEP_SIDES = 2 * MOST_STEPS + 4 * MAX_PIECES };

/* Whether a type has 32 bits: too many values to ask MPFR about each. */
static inline bool is_wide(ref_type type) {
    return ref_type_of(type)->bits == 32;
}

static inline uint64_t key_count(ref_type type) {
    return UINT64_C(1) << ref_type_of(type)->bits;
}

enum { BYTE_VALUES = 256, PAIR_COUNT = BYTE_VALUES * BYTE_VALUES };

static inline uint64_t input_count(const ref_call *call) {
    return takes_pairs(call->op) ? PAIR_COUNT : key_count(call->in);
}

static inline uint64_t range_size(key_range keys) {
    return (uint64_t)keys.last - keys.first + 1;
}

uint32_t zero_key(ref_type type); /* of the value whose bits are all 0 */
uint32_t key_bits(ref_type type, uint32_t key);
double key_value(ref_type type, uint32_t key);
double bits_value(ref_type type, uint32_t bits);
uint32_t value_bits(ref_type type, double value);

/* The set's terms with the input that a key stands for. */
ref_terms key_terms(const parameter_set *set, uint32_t key);

/* The bits that a request holds for an input. For a pair, they are its key. */
uint32_t input_bits(const parameter_set *set, uint32_t key);

/* The key of the input that is nearest to the one that stands for the real number 0. */
uint32_t neutral_key(const parameter_set *set);

/* Cuts a range of the set's inputs into pieces. Within a piece, key ^ bits is constant. If the
 * input is wide, inputs with equal outputs have only that output between them, and the dialect's
 * domain has at most one edge. keys.c says why. */
size_t cut_into_pieces(const parameter_set *set, key_range keys, key_range pieces[MAX_PIECES]);

typedef struct plateau_list {
    plateau *items; /* the caller frees it */
    size_t count;
} plateau_list;

typedef uint32_t key_function(const parameter_set *set, uint32_t key);

/* The bits of MPFR's output. */
uint32_t reference_output(const parameter_set *set, uint32_t key);

/* For an input at which MPFR's bits are all 0, those that someone else's kernel may give: the bits
 * of -0 if the upstream leaves that sign open, or else 0. It is the same throughout a piece. */
uint32_t conceded_zero(const parameter_set *set, uint32_t key);

/* The plateaus of one piece: by bisection for wide inputs, and by trying each narrow one. */
plateau_list find_plateaus(key_function *function, const parameter_set *set, key_range piece);

/* Lists the keys on each side of the reference's steps in a range, or of MOST_STEPS spread ones if
 * there are more, and two keys at each end of each piece. Of pairs it takes one step for each
 * output. Returns how many keys there are. */
size_t find_step_sides(const parameter_set *set, key_range keys, uint32_t sides[MOST_STEP_SIDES]);

/* Whether the outputs are too many to list as steps, so that an exact_model must give them. */
static inline bool needs_model(const parameter_set *set) {
    return is_wide(set->call.in) && is_wide(set->call.out);
}

/* Compares the set's model with MPFR beside its steps and at even intervals, and adds the number of
 * inputs to `compared`. A difference is a fault in exactq. */
bool model_matches_mpfr(const parameter_set *set, key_range keys, uint64_t *compared,
                        message *error);

#endif

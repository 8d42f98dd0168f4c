/* Keys number the bit patterns of an input type in ascending order of value: for floats, from the
 * negative NaNs through -0 and +0 to the positive NaNs. */
#ifndef ORACLE_PROVE_KEYS_H
#define ORACLE_PROVE_KEYS_H

#include "prove/sweep/tally.h"
#include "reference.h"

enum { MAX_PIECES = 4 };

/* Whether a type has 32 bits: too many values to ask MPFR about each. */
bool is_wide(ref_type type);

uint64_t key_count(ref_type type);
uint64_t range_size(key_range keys);
uint32_t zero_key(ref_type type); /* of the value whose bits are all 0 */
uint32_t key_bits(ref_type type, uint32_t key);
double key_value(ref_type type, uint32_t key);
double bits_value(ref_type type, uint32_t bits);

/* Cuts a range of the call's inputs at zero, at the zero point and at the NaNs. Within a piece,
 * key ^ bits is constant, and inputs with equal outputs have only that output between them. */
size_t cut_into_pieces(const ref_call *call, key_range keys, key_range pieces[MAX_PIECES]);

#endif

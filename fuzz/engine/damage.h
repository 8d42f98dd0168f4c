/* Changes to one field of a call that may well make it invalid. */
#ifndef FUZZ_ENGINE_DAMAGE_H
#define FUZZ_ENGINE_DAMAGE_H

#include "generate/rng.h"
#include "reference.h"

#include <stdio.h>

/* Stored as a byte each for the field and the index, then the value, least byte first. */
enum { DAMAGE_BYTES = 10 };

typedef struct damage {
    unsigned field, index;
    uint64_t value;
} damage;

damage damage_decode(const uint8_t *bytes);
void damage_invent(rng *random, uint8_t *bytes);

/* Leaves alone the fields that the op does not use, and the size of every array. */
void damage_apply(damage change, ref_call *call);

/* Brings each float into its field's type, as passing it to the library does. */
void damage_round_floats(ref_call *call);

/* Prints every field of a call, valid or not. */
void damage_print(FILE *out, const ref_call *call);

#endif

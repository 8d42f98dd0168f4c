/* Changes to one field of a call that may well make it invalid. */
#ifndef FUZZ_ENGINE_DAMAGE_H
#define FUZZ_ENGINE_DAMAGE_H

#include "generate/rng.h"
#include "reference.h"

#include <stdio.h>

/* A damage is stored in the order of its members, with the value's least byte first. Version 1 had
 * no `field`, and the code stood for it. */
enum { DAMAGE_BYTES = 32, DAMAGE_BYTES_IN_VERSION_1 = 10 };

typedef struct damage {
    uint8_t code; /* chooses a misuse that no field can express */
    uint8_t index;
    uint64_t value;
    char field[DAMAGE_BYTES - DAMAGE_BYTES_IN_VERSION_1]; /* its name, "rank" or "dialect" */
} damage;

damage damage_decode(const uint8_t *bytes, size_t size);
damage damage_from_version_1(damage old, const ref_call *call);
void damage_invent(rng *random, ref_op op, uint8_t bytes[DAMAGE_BYTES]);

/* Leaves alone the dialect, the fields that the op does not take, and the length of every slot.
 * A slot can be damaged only while the call's attributes are accepted. */
void damage_apply(damage change, ref_call *call);

#endif

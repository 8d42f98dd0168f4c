/* The part of the api harness that misuses the calls on block formats. */
#ifndef FUZZ_HARNESS_API_BLOCKS_H
#define FUZZ_HARNESS_API_BLOCKS_H

#include "engine/damage.h"

/* Makes a valid call, and makes it again after each of the damages. */
void misuse_blocks(const ref_call *call, const damage *changes, size_t count);

#endif

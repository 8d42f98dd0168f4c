/* The parts of `check` that are particular to the block ops. */
#ifndef ORACLE_CHECK_BLOCKS_BLOCKS_H
#define ORACLE_CHECK_BLOCKS_BLOCKS_H

#include "case/blocks.h"
#include "check/shrink.h"

#include <stdio.h>

/* The block that holds a difference. That of the tensor's scale is put down to block 0. */
size_t block_of_difference(const ref_call *call, difference found);

/* Says which part of the first wrong block is wrong, how the dialect comes to its own answer, and
 * which other dialects give that block. */
void explain_blocks(FILE *out, const ref_call *call, const ref_result *expected,
                    const ref_result *actual, bool third_party);

/* Cuts a finding down to the fewest blocks that show it, and then simplifies their values. */
void shrink_blocks(shrinker *self);

/* Makes a long call in the format of one that was answered. False if the options have none. */
bool stretch_blocks(rng *random, const generator_options *options, const ref_call *answered,
                    size_t elements, ref_call *stretched);

#endif

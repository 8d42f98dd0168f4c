/* What the two block ops' strategies share. */
#ifndef ORACLE_GENERATE_BLOCKS_BLOCKS_H
#define ORACLE_GENERATE_BLOCKS_BLOCKS_H

#include "generate/aim.h"

/* A strategy's first two steps: the format and the shape, and nvfp4's tensor scale. */
void aim_block_shape(rng *random, const generator_options *options, ref_call *call);
void aim_tensor_scale(rng *random, const generator_options *options, ref_call *call);

/* How many in a hundred of a call's blocks are to be rare ones. It is often none, since a kernel
 * may leave its fast path for a whole group of blocks if one of them is rare. */
unsigned aim_rare_share(rng *random);

#endif

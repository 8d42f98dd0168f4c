#include "blocks/isa/neon.h"

#include "blocks/kernel_set.h"

const block_kernel_set exactq_neon_block_kernels = BLOCK_KERNEL_SET;

#include "isa/sse41.h"

#include "blocks/kernel_set.h"

const block_kernel_set exactq_sse41_block_kernels = BLOCK_KERNEL_SET;

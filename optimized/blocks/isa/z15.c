#include "isa/z15.h"

#include "blocks/kernel_set.h"

const block_kernel_set exactq_z15_block_kernels = BLOCK_KERNEL_SET;

#include "isa/z14.h"

#include "blocks/kernel_set.h"

const block_kernel_set exactq_z14_block_kernels = BLOCK_KERNEL_SET;

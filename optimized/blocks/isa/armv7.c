#include "isa/armv7.h"

#include "blocks/kernel_set.h"

const block_kernel_set exactq_armv7_block_kernels = BLOCK_KERNEL_SET;

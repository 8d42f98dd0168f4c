#include "isa/scalar.h"

#include "blocks/kernel_set.h"

const block_kernel_set exactq_scalar_block_kernels = BLOCK_KERNEL_SET;

#include "isa/rvv.h"

#include "blocks/kernel_set.h"

const block_kernel_set exactq_rvv_block_kernels = BLOCK_KERNEL_SET;

#include "isa/cortex-m4.h"

#include "blocks/kernel_set.h"

const block_kernel_set exactq_cortex_m4_block_kernels = BLOCK_KERNEL_SET;

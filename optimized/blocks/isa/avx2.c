#include "blocks/isa/avx2.h"

#include "blocks/kernel_set.h"

const block_kernel_set exactq_avx2_block_kernels = BLOCK_KERNEL_SET;

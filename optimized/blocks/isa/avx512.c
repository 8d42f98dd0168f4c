#include "blocks/isa/avx512.h"

#include "blocks/kernel_set.h"

const block_kernel_set exactq_avx512_block_kernels = BLOCK_KERNEL_SET;

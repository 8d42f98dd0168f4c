#include "isa/helium.h"

#include "blocks/kernel_set.h"

const block_kernel_set exactq_helium_block_kernels = BLOCK_KERNEL_SET;

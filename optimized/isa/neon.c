#include "isa/neon.h"

#include "isa/isa.h"
#include "kernels/kernel_set.h"

const kernel_set exactq_neon_kernels = KERNEL_SET;
SMALL_KERNELS(neon);

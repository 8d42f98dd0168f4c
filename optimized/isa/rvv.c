#include "isa/rvv.h"

#include "isa/isa.h"
#include "kernels/kernel_set.h"

const kernel_set exactq_rvv_kernels = KERNEL_SET;
SMALL_KERNELS(rvv);

#include "isa/cortex-m4.h"

#include "isa/isa.h"
#include "kernels/kernel_set.h"

const kernel_set exactq_cortex_m4_kernels = KERNEL_SET;
SMALL_KERNELS(cortex_m4);

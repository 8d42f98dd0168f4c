#include "isa/z15.h"

#include "isa/isa.h"
#include "kernels/kernel_set.h"

const kernel_set exactq_z15_kernels = KERNEL_SET;
SMALL_KERNELS(z15);

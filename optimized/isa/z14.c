#include "isa/z14.h"

#include "isa/isa.h"
#include "kernels/kernel_set.h"

const kernel_set exactq_z14_kernels = KERNEL_SET;
SMALL_KERNELS(z14);

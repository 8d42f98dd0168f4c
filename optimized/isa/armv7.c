#include "isa/armv7.h"

#include "isa/isa.h"
#include "kernels/kernel_set.h"

const kernel_set exactq_armv7_kernels = KERNEL_SET;
SMALL_KERNELS(armv7);

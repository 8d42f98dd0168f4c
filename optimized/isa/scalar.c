#include "isa/scalar.h"

#include "isa/isa.h"
#include "kernels/kernel_set.h"

const kernel_set exactq_scalar_kernels = KERNEL_SET;
SMALL_KERNELS(scalar);

#include "isa/helium.h"

#include "isa/isa.h"
#include "kernels/kernel_set.h"

const kernel_set exactq_helium_kernels = KERNEL_SET;
SMALL_KERNELS(helium);

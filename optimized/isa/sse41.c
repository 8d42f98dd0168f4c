#include "isa/sse41.h"

#include "isa/isa.h"
#include "kernels/kernel_set.h"

const kernel_set exactq_sse41_kernels = KERNEL_SET;
SMALL_KERNELS(sse41);

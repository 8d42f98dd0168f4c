#include "isa/avx2.h"

#include "isa/isa.h"
#include "kernels/kernel_set.h"

const kernel_set exactq_avx2_kernels = KERNEL_SET;
SMALL_KERNELS(avx2);

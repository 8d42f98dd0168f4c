#include "isa/avx512.h"

#include "isa/isa.h"
#include "kernels/kernel_set.h"

const kernel_set exactq_avx512_kernels = KERNEL_SET;
SMALL_KERNELS(avx512);

/* libFuzzer keeps the operands of this process's comparisons to itself. The linker's --wrap sends
 * the constant ones through here first, so that the mutator can put them in a field. */
#include "engine/mutate.h"

#define WRAP(hook, type)                                                                           \
    void __real_##hook(type constant, type value), __wrap_##hook(type constant, type value);       \
    void __wrap_##hook(type constant, type value) {                                                \
        steering_keep(constant);                                                                   \
        __real_##hook(constant, value);                                                            \
    }

WRAP(__sanitizer_cov_trace_const_cmp4, uint32_t)
WRAP(__sanitizer_cov_trace_const_cmp8, uint64_t)

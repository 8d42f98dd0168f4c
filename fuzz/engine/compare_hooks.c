/* libFuzzer keeps the operands of this process's comparisons to itself. The linker's --wrap sends
 * the constant ones through here first, so that the mutator can put them in a field. */
#include "engine/steering.h"

void __real___sanitizer_cov_trace_const_cmp4(uint32_t constant, uint32_t value);
void __wrap___sanitizer_cov_trace_const_cmp4(uint32_t constant, uint32_t value);
void __real___sanitizer_cov_trace_const_cmp8(uint64_t constant, uint64_t value);
void __wrap___sanitizer_cov_trace_const_cmp8(uint64_t constant, uint64_t value);

void __wrap___sanitizer_cov_trace_const_cmp4(uint32_t constant, uint32_t value) {
    steering_keep(constant);
    __real___sanitizer_cov_trace_const_cmp4(constant, value);
}

void __wrap___sanitizer_cov_trace_const_cmp8(uint64_t constant, uint64_t value) {
    steering_keep(constant);
    __real___sanitizer_cov_trace_const_cmp8(constant, value);
}

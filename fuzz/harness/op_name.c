/* All that differs between the harnesses that op.c makes. */
#include "engine/compare.h"

const char *const harness_op = FUZZ_OP;

/* The floating-point control and status registers, reached directly: fenv.h has no flush to zero,
 * and is slower than most calls under test. */
#ifndef ORACLE_WORKER_FLOAT_STATE_H
#define ORACLE_WORKER_FLOAT_STATE_H

#include "worker/modifiers.h"

uint64_t float_state_read(void);
void float_state_write(uint64_t state);

/* The state that the modifiers ask for. A CPU drops the bits that it does not implement. */
uint64_t float_state_of(const modifiers *how);

/* What a call that took the state from `before` to `after` did wrong, or NULL. */
const char *float_state_fault(uint64_t before, uint64_t after);

#endif

/* What the fault handler needs of the guards. */
#ifndef ORACLE_WORKER_CORTEX_M_GUARDS_H
#define ORACLE_WORKER_CORTEX_M_GUARDS_H

#include <stdbool.h>
#include <stdint.h>

/* A register of the system control space, which starts at 0xe000e000. */
static inline volatile uint32_t *system_register(uint32_t offset) {
    return (volatile uint32_t *)0xe000e000 + (offset / sizeof(uint32_t));
}

/* Lets the CPU at the address from now on, if it lies in a guarded buffer. */
bool guards_admit(uintptr_t address);

#endif

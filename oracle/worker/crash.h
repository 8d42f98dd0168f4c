/* Turns a crash into a value. */
#ifndef ORACLE_WORKER_CRASH_H
#define ORACLE_WORKER_CRASH_H

#include <stdint.h>

typedef struct crash {
    int signal; /* 0 if there was none */
    uintptr_t address;
} crash;

/* Calls `body`. A crash anywhere else in the process still goes to the handler it had before. */
crash crash_catch(void (*body)(void *context), void *context);

#endif

/* Turns a crash into a value. */
#ifndef ORACLE_WORKER_CRASH_H
#define ORACLE_WORKER_CRASH_H

#include <stdint.h>

typedef struct crash {
    int signal; /* 0 if there was none */
    uintptr_t address;
} crash;

/* Takes over the crash signals. A crash outside crash_catch still goes to the earlier handler. */
void crash_prepare(void);

crash crash_catch(void (*body)(void *context), void *context);

#endif

/* All that a worker needs from the system under it, besides the C library. */
#ifndef ORACLE_WORKER_PLATFORM_H
#define ORACLE_WORKER_PLATFORM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The link to the host. Opening it takes over standard input and output, so that what a kernel
 * prints goes to standard error. Reading and writing move every byte, or return false. */
void platform_open_link(void);
bool platform_read(void *bytes, size_t count);
bool platform_write(const void *bytes, size_t count);

/* Memory with a guard on each side, where any access crashes. `bytes` is a multiple of the guard's
 * size, which is a multiple of every page size in use. */
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
enum { GUARD_BYTES = 16 << 10 };
#else
enum { GUARD_BYTES = 64 << 10 };
#endif
uint8_t *platform_map_guarded(size_t bytes);
void platform_unmap_guarded(uint8_t *start, size_t bytes);

/* On Linux this prints the problem and exits with 2. A board has little memory, so there it exits
 * with WORKER_OUT_OF_MEMORY, and the host skips the case. */
enum { WORKER_OUT_OF_MEMORY = 75 };
_Noreturn void platform_out_of_memory(const char *problem);

enum { WORKER_EMULATOR_ABORTED = 76 }; /* an exit status: the emulator failed, and not the kernel */

typedef struct crash {
    int signal; /* 0 if there was none */
    uintptr_t address;
} crash;

/* The first takes over the crash signals. A crash outside the second still goes to the handler that
 * was there before. */
void platform_watch_crashes(void);
crash platform_catch_crash(void (*body)(void *context), void *context);

#endif

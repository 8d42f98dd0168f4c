/* The part of a proof that runs beside the kernel, so that no input crosses a pipe. This folder
 * needs only libc, and is linked into every worker. Requests and replies have a fixed byte order.
 */
#ifndef ORACLE_PROVE_SWEEP_SWEEP_H
#define ORACLE_PROVE_SWEEP_SWEEP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SWEEP_MAX_REQUEST_BYTES = 4 << 20, SWEEP_REPLY_BYTES = 4096 };

/* One prepared call. `run` takes `x` to `y`, and returns false if it could not. */
typedef struct sweep_kernel {
    void *x, *y;
    bool (*run)(void *context);
    void *context;
} sweep_kernel;

/* Runs the kernel on the inputs that the request names, and writes SWEEP_REPLY_BYTES of `reply`.
 * False if the request is malformed or the kernel gave up. */
bool sweep_serve(const uint8_t *request, size_t bytes, const sweep_kernel *kernel, uint8_t *reply);

#endif

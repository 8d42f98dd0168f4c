/* The worker's side of the protocol. */
#ifndef ORACLE_WORKER_SERVE_H
#define ORACLE_WORKER_SERVE_H

#include "worker/protocol.h"
#include "worker/stage.h"

typedef struct server {
    greeting hello;
    stage on;
    feedback (*collect)(void); /* what ran since it was last called; may be NULL */
} server;

/* Takes standard input and output for the protocol, so that what a kernel prints goes to standard
 * error. Call it before any of the kernel's code runs. */
server server_create(void);

/* Serves the adapter, or greets with what is wrong with it. */
void server_adopt(server *self, const exactq_adapter *adapter);

/* Answers jobs until the input ends, and returns an exit status. */
int server_run(server *self);

#endif

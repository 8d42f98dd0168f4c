/* A child process that is talked to over its standard input and output, within a time limit. */
#ifndef ORACLE_TARGET_PROCESS_H
#define ORACLE_TARGET_PROCESS_H

#include "case/case.h"

#include <sys/types.h>

/* How to start one. It owns its strings. */
typedef struct launch {
    char *command;                 /* for the shell, which gets `path` as "$1" */
    int (*body)(const char *path); /* or, with no command, this runs in a copy of our process */
    char *path;
} launch;

launch launch_command(const char *command, const char *path);
launch launch_function(int (*body)(const char *path), const char *path);
void launch_free(launch *start);

/* All zeros is one that is not running. */
typedef struct process {
    pid_t id;
    int input, input_reader, output;
    const uint8_t *unsent;
    size_t unsent_bytes;
    double deadline, seconds;
    bool is_hurried;
    uint8_t *received; /* the caller takes from the front with process_consume */
    size_t received_bytes, capacity;
} process;

/* Seconds allowed for a start, and for an answer; EXACTQ_TIMEOUT replaces both. */
enum { START_SECONDS = 30, ANSWER_SECONDS = 10, SWEEP_SECONDS = 60 };

bool process_start(process *child, const launch *start, message *error);

/* Queues bytes, which must outlive the exchange, and starts the clock. A second is added to the
 * limit for each 100 kB. */
void process_ask(process *child, const void *bytes, size_t count, double seconds);

/* Cuts the limit of the current exchange to that many seconds, unless they are 0. */
void process_hurry(process *child, double seconds);

typedef enum receive_status { RECEIVED_SOME, RECEIVED_END, RECEIVE_TIMED_OUT } receive_status;

/* Waits until more has been received. It sends meanwhile, so that neither side can block the other
 * on a full pipe. */
receive_status process_receive(process *child);
void process_consume(process *child, size_t count);

bool process_has_read_all(const process *child);

/* The status that a child whose output has ended exits with; 0 if it is killed or lives on. */
int process_exit_status(const process *child);

/* Stops a child whose output ended or timed out, and says what became of it. True if it crashed by
 * a fault of its own, which being killed or hung up on is not. */
bool process_explain(process *child, receive_status cause, message *what);

/* Ends its input and gives it a moment to exit; then kills it, with whatever it started. */
void process_stop(process *child);
void process_kill(process *child);

#endif

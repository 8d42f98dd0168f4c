/* Progress and time left, on standard error: one line that is rewritten on a terminal, and an
 * occasional line in a log. */
#ifndef ORACLE_PROVE_PROGRESS_H
#define ORACLE_PROVE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct progress {
    uint64_t done, total;
    double started, last_shown;
    bool on_terminal;
} progress;

typedef struct duration_text {
    char text[48];
} duration_text;

progress progress_start(uint64_t total);
void progress_advance(progress *shown, uint64_t amount);
void progress_finish(const progress *shown);
double progress_seconds(const progress *shown);

/* Such as "40 s", "12 min" or "3.5 h". */
duration_text describe_duration(double seconds);

#endif

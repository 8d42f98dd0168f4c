/* Holds a target to the reference on generated calls. */
#ifndef ORACLE_CHECK_HUNT_H
#define ORACLE_CHECK_HUNT_H

#include "check/stretch.h"
#include "check/supply.h"

typedef struct hunt {
    target *judged;
    size_t cases; /* to be judged; skips do not count */
    supply supply;
    stretcher stretcher;
    bool has_finding[KIND_COUNT];
} hunt;

typedef enum hunt_result { HUNT_ENDED, HUNT_FOUND, HUNT_BROKEN } hunt_result;

/* Goes on to the next finding. A kind of call that has had one is not tried again. The caller frees
 * `finding` whatever the result; if the target broke, it is the call that it broke on. */
hunt_result hunt_next(hunt *self, trial *finding, message *error);

#endif

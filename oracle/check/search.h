/* Holds a target to the reference on generated calls. */
#ifndef ORACLE_CHECK_SEARCH_H
#define ORACLE_CHECK_SEARCH_H

#include "check/case_source.h"
#include "check/history.h"

/* Long tensors come on a schedule, so that every seed has them. Each is made from a call that the
 * target has just answered, and is long in one way: in all, or before, along or after the axis. */
typedef struct stretcher {
    size_t turn;   /* stretches that were due so far */
    size_t waited; /* answered calls since the last */
    bool is_for_command;
} stretcher;

/* To be given each answered call. True if a long one is due, and was made from it. */
bool stretch_next(stretcher *self, rng *random, const generator_options *options,
                  const ref_call *answered, ref_call *stretched);

typedef struct search {
    target *judged;
    size_t cases; /* to be judged; skips do not count */
    case_source source;
    stretcher stretcher;
    call_history earlier;       /* before the last finding */
    double seconds[KIND_COUNT]; /* spent on the calls of each kind */
    bool has_finding[KIND_COUNT];
    char *explanations[KIND_COUNT]; /* of those findings; the caller sets and frees them */
    message stale; /* the caller's words on known findings that no longer show, if any */
} search;

typedef enum search_result { SEARCH_ENDED, SEARCH_FOUND, SEARCH_BROKEN } search_result;

/* Goes on to the next finding. A kind of call that has had one is not tried again. The caller frees
 * `finding` whatever the result; if the target broke, it is the call that it broke on. */
search_result search_next(search *self, trial *finding, message *error);

/* Writes JUnit XML, with one test for each kind. `trouble` is why the search broke off, or NULL. */
bool junit_write(const char *path, const search *done, const char *trouble, message *error);

#endif

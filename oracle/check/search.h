/* Holds a target to the reference on generated calls. */
#ifndef ORACLE_CHECK_SEARCH_H
#define ORACLE_CHECK_SEARCH_H

#include "check/case_source.h"
#include "check/history.h"
#include "check/stretch.h"

typedef struct search {
    target *judged;
    size_t cases; /* to be judged; skips do not count */
    case_source source;
    stretcher stretcher;
    call_history earlier;       /* before the last finding */
    double seconds[KIND_COUNT]; /* spent on the calls of each kind */
    bool has_finding[KIND_COUNT];
} search;

typedef enum search_result { SEARCH_ENDED, SEARCH_FOUND, SEARCH_BROKEN } search_result;

/* Goes on to the next finding. A kind of call that has had one is not tried again. The caller frees
 * `finding` whatever the result; if the target broke, it is the call that it broke on. */
search_result search_next(search *self, trial *finding, message *error);

#endif

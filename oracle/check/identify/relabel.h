/* A case must name a dialect, and an unknown kernel must not be told which one it is held to. */
#ifndef ORACLE_CHECK_IDENTIFY_RELABEL_H
#define ORACLE_CHECK_IDENTIFY_RELABEL_H

#include "check/identify/scores.h"
#include "target/target.h"

/* A target that takes calls in any dialect, and hands them to `inner` under the first of `labels`
 * that accepts them. It takes over `inner`. A refusal counts as a skip. */
target *target_relabel(target *inner, dialect_set labels);

#endif

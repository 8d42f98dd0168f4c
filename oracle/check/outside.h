/* A look outside the dialect's domain. Any one answer will do there, so nothing is a finding. But a
 * kernel's author will want to know of a crash, or of an answer that depends on the position. */
#ifndef ORACLE_CHECK_OUTSIDE_H
#define ORACLE_CHECK_OUTSIDE_H

#include "case/json.h"
#include "check/search.h"

/* Sends a few more cases after a search that has passed. Returns an object with their number as
 * `cases`, and the lists `crashes` and `varies_by_position`. Each item has `what` and `case`. */
json_t *look_outside_domain(const search *passed);

void print_outside_domain(FILE *out, const json_t *seen);

#endif

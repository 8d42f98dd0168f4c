/* Holds every target to the reference on every bit pattern of a narrow input type. */
#ifndef TESTS_PROPERTIES_EVERY_VALUE_H
#define TESTS_PROPERTIES_EVERY_VALUE_H

#include "every_target.h"

/* One call for each op, dialect and pair of types in `within`, with parameters drawn from `seed`,
 * and one more for a float8 output that does not saturate. Returns the number of calls. */
int expect_every_value(support within, uint64_t seed);

#endif

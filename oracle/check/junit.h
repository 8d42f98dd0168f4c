/* A search as JUnit XML: one test case for each kind of call. */
#ifndef ORACLE_CHECK_JUNIT_H
#define ORACLE_CHECK_JUNIT_H

#include "check/search.h"

/* `explanations` has the text of each kind's finding, or NULL. `trouble` is why the search broke
 * off, or NULL. */
bool junit_write(const char *path, const search *done, char *const explanations[KIND_COUNT],
                 const char *trouble, message *error);

#endif

/* A case: one call, and optionally its expected result. */
#ifndef ORACLE_CASE_CASE_H
#define ORACLE_CASE_CASE_H

#include "case/call.h"
#include "worker/modifiers.h"

typedef struct test_case {
    ref_call call;
    modifiers how; /* the way of calling that the case needs */
    bool has_expect;
    ref_result expect;
    char *expect_flaw;   /* if `expect` had to be rounded, and so is wrong, says where */
    char *source, *note; /* free text, or NULL */
} test_case;

void case_free(test_case *item);

#endif

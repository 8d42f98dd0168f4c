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

/* One member of `modifiers`, under the name that case files and fuzzers' inputs give it. */
typedef struct modifier_info {
    const char *key;
    size_t offset;
    ref_type type;
    size_t count, max; /* a `max` of 1 marks a boolean */
} modifier_info;

/* NULL past the last one, and for an unknown key. */
const modifier_info *modifier_at(size_t index);
const modifier_info *modifier_named(const char *key);

#endif

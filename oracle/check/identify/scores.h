/* An op's dialects side by side, and how each has fared against an unknown kernel's answers. */
#ifndef ORACLE_CHECK_IDENTIFY_SCORES_H
#define ORACLE_CHECK_IDENTIFY_SCORES_H

#include "case/case.h"

typedef uint32_t dialect_set; /* bit n stands for enumerator n */

dialect_set dialects_of(ref_op op);
bool set_has(dialect_set set, ref_dialect dialect);

/* A view of `call` in another dialect. */
ref_call in_dialect(const ref_call *call, ref_dialect dialect);

/* Those of `among` that accept the call. */
dialect_set dialects_taking(const ref_call *call, dialect_set among);

/* Gives the output of each of `among` whose domain has this element, and returns those. */
dialect_set outputs_of(const ref_call *call, dialect_set among, const ref_params *params, double x,
                       double outputs[REF_DIALECT_COUNT]);

/* Replaces the elements that lie in the domain of only some of `among`. What a kernel does outside
 * its own domain says nothing about its rounding. */
void keep_to_common_domain(ref_call *call, dialect_set among);

/* Whether two of `among` give different results, inside both their domains. */
bool call_separates(const ref_call *call, dialect_set among);

typedef struct dialect_scores {
    size_t compared[REF_DIALECT_COUNT], wrong[REF_DIALECT_COUNT]; /* elements, or whole results */
} dialect_scores;

/* Each judges the dialects `among`, inside their domains, and returns those that were wrong. For
 * an element they must all accept the call. `actual` is NULL if the kernel failed. */
dialect_set scores_judge_element(dialect_scores *self, const ref_call *call, dialect_set among,
                                 const ref_params *params, double x, double y);
dialect_set scores_judge(dialect_scores *self, const ref_call *call, dialect_set among,
                         const ref_result *actual);

/* Those that were compared and were never wrong. */
dialect_set scores_matches(const dialect_scores *self);

/* Those that were compared and have the least share of wrong answers. */
dialect_set scores_nearest(const dialect_scores *self);

#endif

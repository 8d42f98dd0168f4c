/* An op's dialects and recipes side by side, and how each has fared against an unknown kernel's
 * answers. */
#ifndef ORACLE_CHECK_IDENTIFY_CANDIDATES_H
#define ORACLE_CHECK_IDENTIFY_CANDIDATES_H

#include "case/json.h"

typedef struct wrong_element {
    size_t index;
    double x, y;
} wrong_element;

typedef struct candidate {
    const ref_variant *variant;
    bool is_active;          /* only active candidates are given calls */
    size_t compared, wrong;  /* elements, or whole results */
    ref_call counterexample; /* the first call on which it was wrong */
    wrong_element first_wrong;

    ref_call view;   /* the current call in this dialect */
    bool takes;      /* it is active, and accepts that call */
    bool has_output; /* the current element lies in its domain too */
    double output;
} candidate;

typedef struct candidates {
    candidate *begin, *end;
} candidates;

candidates candidates_of(ref_op op); /* all active; the named dialects come first */
void candidates_free(candidates list);

static inline bool is_recipe(const candidate *item) {
    return ref_recipe_choices(item->variant) != NULL;
}

/* The two parts of a list, which they borrow. */
candidates named_among(candidates list);
candidates recipes_among(candidates list);

/* Whether it was compared and was never wrong. */
bool is_match(const candidate *item);

/* Makes the matches the active ones, and counts them. */
size_t activate_matches(candidates list);

/* The named dialects if one of them is a match, and else the recipes. */
candidates best_matches(candidates list);

/* Of those that were compared, one with the least share of wrong answers; or NULL. Among equals it
 * takes the first that was compared most often in `earlier`, a list for the same op. A recipe
 * is taken only if it is clearly nearer than every named dialect. */
candidate *nearest_candidate(candidates list, candidates earlier);

/* These set the current call, which is borrowed, and one element of it. The first says whether any
 * candidate takes the call. */
bool set_current_call(candidates list, const ref_call *call);
void set_current_element(candidates list, const ref_terms *terms);

/* Sets the current call, and replaces the elements that lie in only some of the domains. What a
 * kernel does outside its own domain says nothing about its rounding. */
void keep_to_common_domain(candidates list, ref_call *call);

/* Whether two candidates give different results for the call, inside both their domains. */
bool call_separates(candidates list, const ref_call *call);

/* These count an answer, for each candidate inside its domain. The first needs a current call. The
 * second keeps counterexamples, and takes NULL for `actual` if the kernel failed. */
void judge_element(candidates list, size_t index, const ref_terms *terms, double y);
void judge_call(candidates list, const ref_call *call, const ref_result *actual);

#endif

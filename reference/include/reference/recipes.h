/* A recipe is a dialect spelled out step by step, for kernels that follow no named one. Each is a
 * variant of its op, although the op's record does not list it. libexactq has no kernels for them.
 */
#ifndef EXACTQ_REFERENCE_RECIPES_H
#define EXACTQ_REFERENCE_RECIPES_H

#include "reference/catalog.h"

typedef enum ref_step { REF_SCALING, REF_ROUNDING, REF_ZERO, REF_STEP_COUNT } ref_step;

/* Each step's first choice is the one that is meant when the step is left out. */
enum {
    REF_BY_DIVIDING,
    REF_BY_DIVIDING_IN_F64,
    REF_BY_RECIPROCAL,
    REF_BY_MULTIPLYING,
    REF_BY_RATIO
};
typedef enum ref_rounding {
    REF_TIES_EVEN,
    REF_TIES_AWAY,
    REF_TIES_UP,
    REF_FLOOR,
    REF_TRUNCATE,
    REF_HALF_TRUNCATE,
    REF_HALF_FLOOR
} ref_rounding;
enum { REF_ZERO_AFTER, REF_ZERO_BEFORE, REF_ZERO_FUSED, REF_ZERO_BEFORE_IN_F64 };

typedef struct ref_choice {
    const char *name;
    const char *meaning; /* what a kernel does, as a phrase that follows "it" */
} ref_choice;

typedef struct ref_step_info {
    const char *name;
    const ref_choice *choices;
    int choice_count;
} ref_step_info;

/* A step that the op's recipes do not have has no choices. */
const ref_step_info *ref_step_of(ref_op op, ref_step which);

/* All of an op's recipes, the plainest first. Most ops have none. */
size_t ref_recipe_count(ref_op op);
const ref_variant *ref_recipe_at(ref_op op, size_t index);

/* NULL if the choices do not go together. */
const ref_variant *ref_recipe_with(ref_op op, const int choices[REF_STEP_COUNT]);

/* A recipe's choices, or NULL for a named dialect. */
const int *ref_recipe_choices(const ref_variant *variant);

/* Whether the recipe multiplies by the scale that others divide by. */
bool ref_multiplies_by_scale(const ref_variant *variant);

#endif

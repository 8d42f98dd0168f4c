/* The parameter sets that a proof or a diff goes through: one for each channel or block. */
#ifndef ORACLE_PROVE_SETS_H
#define ORACLE_PROVE_SETS_H

#include "case/case.h"
#include "worker/sweep/sweep.h"

typedef struct parameter_set {
    /* The call that the set is a channel of, with no `x` or `w`. All of its sets share its tensors.
     * If it was given no shape, it has the least one that fits. */
    ref_call call;
    size_t channel;
    bool has_layout, has_shape; /* whether they were given */
    ref_terms terms;
    exact_model model; /* if it needs one */
} parameter_set;

typedef struct set_list {
    parameter_set *items;
    size_t count;
} set_list;

static inline ref_shape unit_shape(size_t rank) {
    return (ref_shape){rank, {1, 1, 1, 1, 1, 1, 1, 1}};
}

/* Whether each output follows from one element of `x` and one of `w`. An input is then a pair. */
static inline bool takes_pairs(ref_op op) {
    return ref_op_takes(op, REF_W) && !ref_has_weights(op);
}

/* A dialect may give other answers for a tensor of one pair than for a longer one. This is the set
 * for two vectors of `length` elements. A set of any other op comes back as it is. */
parameter_set set_for_length(const parameter_set *set, size_t length);

/* Makes room for one more item in an array that has only ever grown in this way. */
void *grow_for_one(void *items, size_t count, size_t size);

bool can_sweep(ref_op op, ref_type in, message *error);
bool can_sweep_dialect(const ref_variant *variant, message *error);

/* Gives a set the terms and the model of its channel. Refuses a dialect that lacks a model. */
bool set_prepare(parameter_set *set, message *error);

/* Adds each of the call's `channels`. It reads the layout, axis and block, but not the shape. */
bool sets_add_call(set_list *sets, const ref_call *call, size_t channels, message *error);

/* Lines are cases, whose `x` and `expect` are not read, and whose `shape` may be left out. It takes
 * those of one op and dialect, for which REF_OP_COUNT and NULL stand for any. */
bool sets_add_file(set_list *sets, const char *path, ref_op op, const char *dialect,
                   message *error);
void sets_free(set_list *sets);

/* Allocates a call like `outline`, whose channels take the terms of `count` sets in turn. */
ref_call call_of_sets(ref_call outline, const parameter_set *sets, size_t count);

#endif

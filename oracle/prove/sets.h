/* The parameter sets that a proof or a diff goes through: one call for each channel or block. */
#ifndef ORACLE_PROVE_SETS_H
#define ORACLE_PROVE_SETS_H

#include "case/case.h"

typedef struct parameter_set {
    ref_call call; /* of one element, with these parameters and no `x` */
    /* The call that the set is a channel of, with no `x`. All of its sets share its parameters. If
     * it was given no shape, it has the least one that fits. */
    ref_call tensor;
    size_t channel;
    bool has_layout, has_shape; /* whether they were given */
} parameter_set;

typedef struct set_list {
    parameter_set *items;
    size_t count, capacity;
} set_list;

/* Which lines of a file to take. REF_OP_COUNT and REF_DIALECT_COUNT stand for any. */
typedef struct set_filter {
    ref_op op;
    ref_dialect dialect;
} set_filter;

/* Both refuse an op or an input type that cannot be swept. This one reads the call's layout, axis
 * and block, but not its shape. */
bool sets_add_call(set_list *sets, const ref_call *call, message *error);
/* Lines are cases, whose `x` and `expect` are not read, and whose `shape` may be left out. */
bool sets_add_file(set_list *sets, const char *path, set_filter filter, message *error);

void sets_free(set_list *sets);

#endif

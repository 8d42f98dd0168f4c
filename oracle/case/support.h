/* A set of calls: what a target declares that it takes, or what a user asks for. */
#ifndef ORACLE_CASE_SUPPORT_H
#define ORACLE_CASE_SUPPORT_H

#include "reference.h"

/* What one field may be. */
typedef struct constraint {
    bool is_excluded; /* it is optional, and must be left out */
    ref_interval bounds;
    /* If there are any, the field must be given and have these values. One value serves every
     * channel, and a longer list sets the number of channels. */
    size_t count;
    const double *values;
} constraint;

/* How the second operand of add, sub or mul fits the first, leading 1s aside. */
typedef enum broadcast {
    BROADCAST_NONE,
    BROADCAST_VALUE,
    BROADCAST_ROW,
    BROADCAST_OTHER
} broadcast;

/* BROADCAST_NONE for every other op. */
broadcast broadcast_of(const ref_call *call);

enum { MAX_DIALECTS = 64 };

typedef struct support {
    ref_set ops, in_types, out_types;
    ref_set w_types; /* of weights */
    ref_set formats; /* of blocks */
    ref_set broadcasts;
    size_t dialect_count; /* 0 for any */
    const char *dialects[MAX_DIALECTS];
    bool lists_recipes; /* only those among `dialects` are in the set, and not all */
    bool per_tensor, per_channel;
    bool shuns_extra_types; /* those of ref_extras */
    size_t max_elements;
    size_t min_length, length_multiple; /* of the last dimension; 0 for any */
    constraint fields[REF_FIELD_COUNT];
} support;

support support_everything(void);

/* Each leaves fewer calls in the set. A field takes its partner along. */
void support_exclude(support *set, ref_field field);
void support_bound(support *set, ref_field field, ref_interval bounds);

/* Keeps to about this many elements, or to a few rows if the shortest is longer. */
void support_shorten(support *set, size_t elements);

/* The least last dimension, from `length` on, that the set has. */
size_t support_fit_length(const support *set, size_t length);
bool support_has_length(const support *set, const ref_shape *shape);

bool support_allows(const support *set, ref_field field);
bool support_has_variant(const support *set, const ref_variant *variant);

/* The number of channels that the lists of fixed values call for, or 0 if any will do. */
size_t support_channel_count(const support *set);

/* The name of what puts the call outside the set, or NULL if it is inside. */
const char *support_objection(const support *set, const ref_call *call);

static inline bool support_includes(const support *set, const ref_call *call) {
    return support_objection(set, call) == NULL;
}

#endif

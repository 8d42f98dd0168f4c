/* Holds someone's output file to the right result, piece by piece. */
#ifndef ORACLE_RUN_COMPARE_H
#define ORACLE_RUN_COMPARE_H

#include "npy/npy.h"

typedef struct comparison {
    npy_reader theirs;
    bool everywhere; /* judge outside the dialect's domain too */
    FILE *out;       /* where the first mismatches are explained */
    bool judged_any;
    size_t differing, excused; /* inside and outside the domain */
    size_t first;              /* the index of the first that differs */
} comparison;

/* Their file must have the call's shape, or be flat. */
bool comparison_fits(const comparison *state, const ref_call *whole, message *error);

bool comparison_add(comparison *state, const ref_call *whole, const ref_call *piece, const void *y,
                    message *error);

/* Whether so small a part of the elements was judged that their agreement shows next to nothing. */
bool too_few_judged(size_t judged, size_t count);

/* Fails if no mismatch was found, but only because little or nothing was compared. */
bool comparison_is_conclusive(const comparison *state, const ref_call *whole, message *error);

#endif

/* Cuts a call on a large tensor into calls that fit a fixed amount of memory. */
#ifndef ORACLE_RUN_PIECES_H
#define ORACLE_RUN_PIECES_H

#include "reference.h"

enum { PIECE_ELEMENTS = 1 << 18 };

/* The call that covers up to `limit` elements from `begin`, which is 0 or the end of the last
 * piece. Its `params` point into those of `whole`; its `x` is for the caller to set. */
ref_call piece_at(const ref_call *whole, size_t begin, size_t limit);

#endif

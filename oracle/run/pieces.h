/* Cuts a call on a large tensor into calls that fit a fixed amount of memory. */
#ifndef ORACLE_RUN_PIECES_H
#define ORACLE_RUN_PIECES_H

#include "reference.h"

enum { PIECE_ELEMENTS = 1 << 18 };

/* The call that covers up to `limit` elements from `begin`, which is 0 or the end of the last
 * piece. The caller sets its `x`, and its `params`: those of `whole` from element `begin`'s on. */
ref_call piece_at(const ref_call *whole, size_t begin, size_t limit);

#endif

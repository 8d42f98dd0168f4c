/* Calls and results of the block ops, block by block. */
#ifndef ORACLE_CASE_BLOCKS_H
#define ORACLE_CASE_BLOCKS_H

#include "case/call.h"

/* The slot with a call's data: `x`, or ggml's `bytes`. */
static inline ref_field data_slot_of(const ref_call *call) {
    return call->bytes.data ? REF_BYTES : REF_X;
}

/* A new call with the other fields of `pattern`, as a vector of `count` blocks of zeros. */
ref_call call_of_blocks(const ref_call *pattern, size_t count);
void call_copy_block(ref_call *to, size_t block, const ref_call *from, size_t source);

/* One block of a result, which it borrows. */
ref_result result_block(const ref_call *call, const ref_result *result, size_t block);

/* Whether two results of block_quantize, of which one is ggml's bytes and the other values, have
 * the same scale and elements in one block. ggml has no -0, so a zero's sign does not count. */
bool same_mixed_block(const ref_call *call, const ref_result *a, const ref_result *b, size_t block);

#endif

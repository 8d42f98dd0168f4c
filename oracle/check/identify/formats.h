/* A kernel may follow one dialect in q8_0 and another in q4_0, so each format is identified alone.
 */
#ifndef ORACLE_CHECK_IDENTIFY_FORMATS_H
#define ORACLE_CHECK_IDENTIFY_FORMATS_H

#include "check/identify/identify.h"

typedef struct format_identity {
    candidates dialects;
    size_t answered;
} format_identity;

typedef struct block_identification {
    target *judged;
    size_t cases; /* in all */
    generator_options options;
    rng random;
    format_identity formats[REF_FORMAT_COUNT];
    size_t answered, skipped, failed_calls;
    bool has_answered[2], breaks_on[2]; /* indexed by whether the blocks are ggml's bytes */
    message first_failure, last_skip;
} block_identification;

/* False, with the cause, if the target broke or answered nothing. The caller frees the candidates
 * either way. */
bool identify_blocks(block_identification *self, message *error);

#endif

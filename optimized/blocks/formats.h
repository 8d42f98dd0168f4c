/* Block formats as data: which dialects have each, and how they lay it out and compute it. */
#ifndef EXACTQ_BLOCKS_FORMATS_H
#define EXACTQ_BLOCKS_FORMATS_H

#include "blocks/kernels.h"

typedef struct format_info {
    const char *name;
    size_t length;
    block_layout in_ggml, with_scales_apart; /* all zeros where it has no such layout */
    bool only_dequantizes;
} format_info;

typedef struct block_dialect {
    uint32_t formats, types; /* sets of 1 << enumerator; `types` are those that it quantizes */
    bool is_ggml;
    block_rules rules;
} block_dialect;

/* A value that names no format, or no dialect of block formats, gives a row with nothing in it. */
const format_info *exactq_format_info(exactq_format format);
const block_dialect *exactq_block_dialect(exactq_dialect dialect);

#endif

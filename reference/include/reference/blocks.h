/* Block formats, in which each run of elements along the last dimension has a scale of its own.
 *
 * A call holds its blocks in one of two ways. In ggml's dialects they are the slot `bytes`. In the
 * others they are f32 values: the elements in `x` or `y`, and each block's `scale`. */
#ifndef EXACTQ_REFERENCE_BLOCKS_H
#define EXACTQ_REFERENCE_BLOCKS_H

#include "reference/catalog.h"

enum { REF_LONGEST_BLOCK = 256, REF_MOST_GROUPS = 16 };

typedef struct ref_block_format_info {
    const char *name;
    size_t length; /* a block's elements */
    size_t bytes;  /* its size in ggml's layout, or 0 if ggml does not have the format */
    int element_bits;
} ref_block_format_info;

const ref_block_format_info *ref_block_format_of(ref_block_format format);

/* The formats that the op has in this dialect. */
ref_set ref_formats_of(ref_op op, const ref_variant *variant);

/* Whether the dialect holds its blocks in `bytes`. */
bool ref_has_bytes(const ref_variant *variant);

/* One block, as numbers. What its format lacks is 0. */
typedef struct ref_block {
    double scale; /* d, 2^e or s */
    double min;   /* m */
    double sum;   /* q8_1's s */
    /* For each group of 16 or 32 elements: q8_K's sums, and S and M of the other K formats. */
    double group_sums[REF_MOST_GROUPS], group_scales[REF_MOST_GROUPS], group_mins[REF_MOST_GROUPS];
    double elements[REF_LONGEST_BLOCK]; /* integer codes, or the values of MX and NVFP4 */
} ref_block;

/* Reads a block of a block_quantize's result, or of a block_dequantize's own slots, whichever way
 * they hold it. */
void ref_load_block(const ref_call *call, const ref_tensor slots[REF_SLOT_COUNT], size_t index,
                    ref_block *block);

/* Writes one, with its scale, minimum and sum rounded to their stored type. It leaves the S and M
 * of a K format as they were. */
void ref_store_block(const ref_call *call, const ref_tensor slots[REF_SLOT_COUNT], size_t index,
                     const ref_block *block);

/* The `tensor_scale` that an nvfp4 call gives or computes. It is 1 in the other formats. */
double ref_tensor_scale(const ref_call *call);

/* Whether one block lies in the domain, under that tensor scale. */
bool ref_block_in_domain(const ref_call *call, size_t index, double tensor_scale);

/* Tells the trace the steps to a block's scale, and then those to one of its elements, unless
 * `element` lies past the block's end. */
void ref_trace_block(const ref_call *call, size_t index, size_t element, const ref_trace *trace);

/* The codes of MX and NVFP4 ------------------------------------------------------------------ */

/* What an element's code and a scale's byte stand for. */
double ref_element_value(ref_block_format format, unsigned code);
double ref_scale_value(ref_block_format format, unsigned code);

/* Between f32 values and codes. Elements are packed with the low bits first, and take
 * count * element_bits / 8 bytes. A scale takes one. Only values that the format has can be packed.
 * A NaN keeps its sign, and in E5M2 its first two fraction bits, so each code has its own f32. */
void ref_pack_elements(ref_block_format format, const ref_tensor *values, uint8_t *packed);
void ref_unpack_elements(ref_block_format format, const uint8_t *packed, const ref_tensor *values);
void ref_pack_scales(ref_block_format format, const ref_tensor *values, uint8_t *packed);
void ref_unpack_scales(ref_block_format format, const uint8_t *packed, const ref_tensor *values);

#endif

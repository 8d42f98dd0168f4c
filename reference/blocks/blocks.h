/* What the block formats' files share. */
#ifndef REFERENCE_BLOCKS_BLOCKS_H
#define REFERENCE_BLOCKS_BLOCKS_H

#include "formats.h"
#include "formulas.h"

/* The elements of MX and NVFP4 ------------------------------------------------------------------
 */

typedef struct element_type {
    float_format format;
    double largest; /* L */
} element_type;

const element_type *ref_element_type_of(ref_block_format format);

unsigned ref_element_code(ref_block_format format, double value);
bool ref_is_element(ref_block_format format, double value);
bool ref_is_block_scale(ref_block_format format, double value);

/* Rounds with subnormals, keeps the sign, and saturates at +-L. A NaN gives +0. */
number ref_round_element(ref_block_format format, number (*to_integer)(number), number value);

static inline number ties_towards_zero(number a) {
    return with_sign_of(a, round_up(subtract(absolute(a), half())));
}

/* Formulas --------------------------------------------------------------------------------------
 */

/* One block that is being quantized. */
typedef struct block_terms {
    ref_block_format format;
    const ref_trace *trace;
    number t; /* the tensor's scale */

    /* The extremes skip NaNs, and are +0 if nothing is left. Each is the first of its equals. */
    number a, p; /* the largest magnitude, and the element that has it, or +0 */
    number min, max;
    bool has_nan, is_finite;

    /* What a formula's `scale` adds. */
    number scale;  /* before it is rounded to its stored type */
    number factor; /* what it multiplies or divides each element by */
} block_terms;

static inline number block_step(const block_terms *b, const char *formula, number value) {
    ref_report(b->trace, formula, view(&value));
    return value;
}

/* One format in one dialect. The first three are NULL for a format that only dequantizes. */
typedef struct block_formula {
    void (*scale)(block_terms *b);
    number (*element)(const block_terms *b, number x);
    bool (*holds)(const block_terms *b); /* the domain, for finite x, once the scale is known */
    /* What an element of a stored block stands for, before it is rounded to f32. */
    number (*value)(const block_terms *b, const ref_block *stored, size_t index);
    bool (*holds_stored)(const block_terms *b, const ref_block *stored);
} block_formula;

struct ref_block_dialect {
    bool has_bytes;
    block_formula formats[REF_FORMAT_COUNT];
};

bool ref_any_stored_block(const block_terms *b, const ref_block *stored);

/* ggml.c and microscaling.c fill these in. */
extern const ref_block_dialect ref_ggml, ref_ggml_fma, ref_ggml_neon, ref_ggml_avx2;
extern const ref_block_dialect ref_ocp, ref_nvidia, ref_modelopt;
extern const ref_block_dialect ref_torchao, ref_torchao_ceil, ref_torchao_even, ref_torchao_rceil;

/* lg(v) = f32(log2 v). Up to 44 ulps from a power of two, it can be a whole number. */
static inline number lg(number v) {
    return f32(unary(mpfr_log2, v));
}

/* Holds e to +-127, and makes 2^e the scale. */
void ref_scale_by_power(block_terms *b, number e);

/* For the rest of the reference -----------------------------------------------------------------
 */

ref_refusal ref_check_block_attributes(const ref_call *call);
void ref_evaluate_blocks(const ref_call *call, const ref_result *result);
bool ref_blocks_in_domain(const ref_call *call);

/* Whether the call's dialect and format have a field that its op has. Without a format, it is
 * whether any of the dialect's does. */
bool ref_format_has(const ref_call *call, ref_field field);

/* Where `theirs` stores another NaN than `ours` as a block's d, m or s, this takes theirs. */
void ref_concede_stored_nans(const ref_call *call, size_t index, const ref_result *ours,
                             const ref_result *theirs);

#endif

/* The one description of each op and dialect. Case files, flags, fuzz inputs, shrinking,
 * explanations and the reference pages all follow from it. */
#ifndef EXACTQ_REFERENCE_CATALOG_H
#define EXACTQ_REFERENCE_CATALOG_H

#include "reference/call.h"

typedef enum ref_need {
    REF_UNUSED,
    REF_REQUIRED,
    REF_DEFAULTED, /* always there in a call, but a person may leave it out */
    REF_OPTIONAL,
    REF_EXTRA,    /* only in the dialects whose extras name it */
    REF_BY_FORMAT /* required where the dialect holds the block format in it */
} ref_need;

typedef enum ref_grain {
    REF_SINGLE,
    REF_LIST_OF_ONE, /* the same, but a case file writes it in brackets */
    REF_EACH_CHANNEL,
    REF_ONE_OR_EACH_CHANNEL, /* the slot keeps the count that it was given, since that can matter */
    REF_EACH_ELEMENT,
    REF_EACH_WEIGHT,
    REF_EACH_OUTPUT,
    REF_EACH_BLOCK,
    REF_EACH_BYTE /* of all blocks */
} ref_grain;

/* How an op uses one field. Only a slot has a grain. */
typedef struct ref_use {
    ref_need need;
    ref_grain grain;
} ref_use;

/* Each type of `in` goes with each of `out`. A side that the op does not have is ignored. */
typedef struct ref_signature {
    ref_set in, out;
} ref_signature;

/* Where a dialect's upstream promises a result. Besides what is said here, no domain holds a NaN
 * that would have to become a number. */
typedef struct ref_domain {
    const char *text;
    ref_interval (*bounds)(const ref_call *call, ref_field slot); /* of each parameter by itself */
    bool (*holds)(const ref_call *call, const ref_terms *terms);  /* all the other conditions */
} ref_domain;

/* The values that a slot accepts, and what to say of any other. */
typedef struct ref_limits {
    ref_interval values;
    const char *reason;
} ref_limits;

/* Adds to a channel's terms all that one output of a layer reads from `x` and `w`. The terms are
 * either new, or those of the output just before this one. */
typedef void ref_gather(const ref_call *call, size_t output, ref_terms *terms);

typedef struct ref_block_dialect ref_block_dialect;

/* What one dialect takes or refuses, unlike the op's others. */
typedef struct ref_extras {
    ref_set fields;
    ref_signature types;     /* more of them, which a --command is sent only when they are named */
    ref_set symmetric_types; /* the outputs that may be `symmetric` */
    bool has_signed_scales;  /* the limits and the domain of `scale` are those of its magnitude */
    /* NULL, or a function that changes the usual limits of a slot. */
    void (*limit)(const ref_call *call, ref_field slot, ref_limits *limits);
    ref_type weight_type; /* a named layout means this output by default, and makes it symmetric */
    ref_limits ratio;     /* of f32(scale / out_scale), if there is a reason */
    bool depends_on_position;        /* the formula reads `place` and `length` */
    ref_gather *gather;              /* NULL, or what takes the place of the layer's own */
    const ref_block_dialect *blocks; /* a block op's formulas, one for each format */
} ref_extras;

struct number;
struct operands;

/* A formula gives one output element, before the clamp, or one channel's parameters. An op that
 * gives both uses both, and a block op neither. */
typedef struct ref_formula {
    const char *text;
    struct number (*y)(const struct operands *e);
    ref_terms (*parameters)(const struct operands *e);
} ref_formula;

/* One op in one dialect. Rows are written without member names, so that the compiler refuses one
 * that leaves something out. */
struct ref_variant {
    const char *dialect; /* NULL for the only variant of an op that has no dialects */
    ref_signature types[3];
    ref_formula formula;
    const ref_domain *domain;
    const ref_extras *extras; /* or NULL */
    const char *upstream;
};

/* Why a call has no result. `reason` is NULL if it has one. */
typedef struct ref_refusal {
    const char *reason;
    ref_field field;
    size_t index;
    bool blames_value; /* the value at `index` is at fault, and not the field as a whole */
} ref_refusal;

/* A layer's output depends on several elements, or on two tensors. */
typedef struct ref_layer {
    /* Refuses attributes that do not fit each other, and too much work. It reads no slot. */
    ref_refusal (*check_attributes)(const ref_call *call);
    ref_shape (*output_shape)(const ref_call *call);
    ref_gather *gather;
} ref_layer;

typedef struct ref_op_info {
    const char *name;
    const char *summary;
    const ref_variant *variants;
    size_t variant_count;
    ref_use takes[REF_FIELD_COUNT];
    ref_use gives[REF_SLOT_COUNT];
    bool quantizes; /* `scale` and `zero_point` describe the output, and not the input */
    ref_type (*scale_type)(const ref_call *call);
    /* Adds to a channel's terms what the op reads from all of its elements; or NULL. */
    void (*reduce)(const ref_call *call, size_t channel, ref_terms *terms);
    /* The op's own refusals, for one channel whose slots are each within their limits; or NULL. */
    ref_refusal (*check)(const ref_call *call, size_t channel);
    /* What ref_concede does for one channel or, in an element-wise op, one element; or NULL. */
    void (*concede)(const ref_call *call, size_t index, const ref_result *ours,
                    const ref_result *theirs);
    const ref_layer *layer; /* or NULL */
} ref_op_info;

const ref_op_info *ref_op_of(ref_op op);
const char *ref_op_name(ref_op op);
bool ref_has_dialects(ref_op op);

/* NULL if the op does not have the dialect. */
const ref_variant *ref_variant_named(ref_op op, const char *dialect);

static inline bool ref_op_takes(ref_op op, ref_field field) {
    return ref_op_of(op)->takes[field].need != REF_UNUSED;
}

static inline bool ref_op_gives(ref_op op, ref_field slot) {
    return ref_op_of(op)->gives[slot].need != REF_UNUSED;
}

static inline bool ref_is_required(ref_op op, ref_field field) {
    const ref_need need = ref_op_of(op)->takes[field].need;
    return need == REF_REQUIRED || need == REF_DEFAULTED;
}

/* Whether each output follows from the input at the same place, and from given parameters. */
bool ref_is_elementwise(ref_op op);

static inline bool ref_is_layer(ref_op op) {
    return ref_op_of(op)->layer != NULL;
}

/* Whether it is block_quantize or block_dequantize. Their channels are their blocks. */
static inline bool ref_has_blocks(ref_op op) {
    return op == REF_BLOCK_QUANTIZE || op == REF_BLOCK_DEQUANTIZE;
}

/* Whether it is a layer whose channels lie along the output's last axis, each with a bias. Its
 * formula is a requantize of `sum + bias`. */
static inline bool ref_has_weights(ref_op op) {
    return ref_op_of(op)->takes[REF_W_SCALE].grain == REF_ONE_OR_EACH_CHANNEL;
}

static inline bool ref_depends_on_position(const ref_variant *variant) {
    return variant->extras && variant->extras->depends_on_position;
}

/* The same questions for a call's own dialect and format. */
bool ref_takes(const ref_call *call, ref_field field);
bool ref_requires(const ref_call *call, ref_field field);
bool ref_gives(const ref_call *call, ref_field slot);
bool ref_takes_types(const ref_call *call);
bool ref_has_extra_types(const ref_call *call);
bool ref_has_signed_scales(const ref_call *call);

/* Whether `symmetric` is set, or implied by the layout. */
bool ref_is_symmetric(const ref_call *call);

/* P, the type that a dialect with `precision` divides in. */
ref_type ref_division_type(const ref_call *call);

/* The quantize that gives a dynamic_quantize's `y` from the parameters that it chose, or NULL. */
const ref_variant *ref_quantizer_of(const ref_call *call);

/* A call holds a value for each channel in each such slot. A person may give one for all of them
 * where the first is true, and must where the second is. */
bool ref_may_share(const ref_call *call, ref_field slot);
bool ref_must_share(const ref_call *call, ref_field slot);

/* How many values a slot of this grain holds at most, and whether it may hold `count`. */
size_t ref_grain_count(const ref_call *call, ref_grain grain);

static inline bool ref_count_fits(const ref_call *call, ref_grain grain, size_t count) {
    return count == ref_grain_count(call, grain) ||
           (count == 1 && grain == REF_ONE_OR_EACH_CHANNEL);
}

#endif

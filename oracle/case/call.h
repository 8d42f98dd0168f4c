/* Calls and results that own their tensors. */
#ifndef ORACLE_CASE_CALL_H
#define ORACLE_CASE_CALL_H

#include "reference.h"
#include "system/message.h"

/* For messages: the dialect's name, or "none". */
const char *dialect_name(const ref_variant *variant);

/* Gives a call that has only its attributes each slot that it must have, with default values. */
void call_allocate(ref_call *call);

/* Adds a slot that the call lacks, with default values, or removes one. Its partner goes along. */
void call_add(ref_call *call, ref_field slot);
void call_remove(ref_call *call, ref_field slot);

/* A slot of the grain REF_ONE_OR_EACH_CHANNEL is added with one value. This makes a slot anew, with
 * one default value or one for each channel. Any other slot gets the count of its grain. */
void call_resize(ref_call *call, ref_field slot, bool is_shared);

ref_call call_copy(const ref_call *call);

/* A new call with the attributes of `pattern`, which may have been changed since its slots were
 * made. Its parameters and `w` are those of the pattern, cut or repeated to fit, and its `x` is
 * zeros. */
ref_call call_like(const ref_call *pattern);

/* The same, as a vector of `count` elements that all have the parameters in `terms`. */
ref_call call_with_terms(const ref_call *pattern, const ref_terms *terms, size_t count);

/* Stores the terms of one channel in each slot that has a value for each channel. */
void call_put_channel(ref_call *call, size_t channel, const ref_terms *terms);

/* Copies one channel's parameters, or one element with them, to a call that was made like `from`.
 */
void call_copy_channel(ref_call *to, size_t channel, const ref_call *from, size_t source);
void call_copy_element(ref_call *to, size_t element, const ref_call *from, size_t source);

/* The call in another dialect, without nudged limits if this one lacks them. It borrows the
 * tensors. */
ref_call call_in_dialect(const ref_call *call, const ref_variant *variant);

void call_free(ref_call *call);

/* ref_check and ref_check_attributes, with the refusal as a message that starts with the field's
 * name. It numbers channels from `first_channel`, for a call that is a piece of a larger one. */
bool call_check(const ref_call *call, size_t first_channel, message *error);
bool call_check_attributes(const ref_call *call, message *error);

/* A zeroed result with room for what the call gives; and one that holds the reference's answer. */
ref_result result_allocate(const ref_call *call);
ref_result result_of(const ref_call *call);
ref_result result_copy(const ref_result *result);
void result_free(ref_result *result);

/* Tells -0 from +0, and takes all NaNs for one. */
bool same_value(double a, double b);

/* Where two results differ. */
typedef struct difference {
    size_t count;    /* 0 if they agree */
    ref_field field; /* of the first */
    size_t index;
} difference;

/* Compares the slots that both have, by their bits, spare ones too. With `any_nan`, for others'
 * kernels, all NaNs are alike. */
difference result_compare(const ref_result *expected, const ref_result *actual, bool any_nan);

/* Holds a target's answer to the reference's. Someone else's kernel may give any NaN, and any
 * answer that ref_concede allows. */
difference result_judge(const ref_call *call, const ref_result *expected, const ref_result *actual,
                        bool third_party);

/* The same for one output of someone else's element-wise kernel. It reads no slot's values. */
bool element_agrees(const ref_call *call, const ref_terms *terms, double expected, double actual);

#endif

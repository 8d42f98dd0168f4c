/* A set of calls: what a target declares that it takes, or what a user asks to generate. */
#ifndef ORACLE_TARGET_SUPPORT_H
#define ORACLE_TARGET_SUPPORT_H

#include "reference.h"

typedef struct support {
    uint32_t ops, dialects, in_types, out_types; /* bit n stands for enumerator n */
    bool per_tensor, per_channel, blocks, clamps;
    size_t max_elements;
    double min_scale, max_scale;
    int32_t min_zero_point, max_zero_point;
    int32_t min_out_zero_point, max_out_zero_point;
    int32_t min_multiplier, max_multiplier;
    int32_t min_shift, max_shift;
} support;

support support_everything(void);
bool support_includes(const support *set, const ref_call *call);

#endif

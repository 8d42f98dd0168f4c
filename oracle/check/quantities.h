/* The numbers of a call, by name, so that one loop can print or change them all. */
#ifndef ORACLE_CHECK_QUANTITIES_H
#define ORACLE_CHECK_QUANTITIES_H

#include "generate/generate.h"

typedef enum quantity {
    QUANTITY_SCALE,
    QUANTITY_MULTIPLIER,
    QUANTITY_SHIFT,
    QUANTITY_ZERO_POINT,
    QUANTITY_NUDGED_MIN,
    QUANTITY_NUDGED_MAX,
    QUANTITY_OUT_SCALE,
    QUANTITY_OUT_ZERO_POINT,
    QUANTITY_OUT_MIN,
    QUANTITY_OUT_MAX,
    QUANTITY_REAL,
    QUANTITY_MIN,
    QUANTITY_MAX,
    QUANTITY_X,
    QUANTITY_COUNT
} quantity;

/* Tells -0 from +0, and takes all NaNs for one. */
bool same_value(double a, double b);

const char *quantity_name(quantity which);
ref_type quantity_type(const ref_call *call, quantity which);

/* 0 if the call does not use it. */
size_t quantity_length(const ref_call *call, quantity which);
double quantity_get(const ref_call *call, quantity which, size_t index);

/* The value of the quantity's type that is nearest to `value`. */
double quantity_nearest(const ref_call *call, quantity which, double value);

/* Stores the nearest value, which may leave the call invalid. */
void quantity_set(ref_call *call, quantity which, size_t index, double value);

/* What the user fixed it to; often nothing. */
fixed_list quantity_fixed(const fixed_params *fixed, quantity which);

#endif

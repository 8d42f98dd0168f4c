/* How the float types are encoded. */
#ifndef REFERENCE_FORMATS_H
#define REFERENCE_FORMATS_H

#include "reference.h"

typedef enum special_values {
    SPECIALS_IEEE, /* the top exponent holds infinities and NaNs */
    SPECIALS_FN,   /* no infinity; all ones is NaN */
    SPECIALS_FNUZ, /* no infinity; NaN takes the place of -0 */
    SPECIALS_NONE
} special_values;

typedef struct float_format {
    int fraction_bits;
    int bias;
    special_values specials;
    uint64_t nan; /* the one that is written */
} float_format;

const float_format *ref_format_of(ref_type type);

#endif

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

/* Between a magnitude and its code without the sign, as if there were no special values. */
double ref_decode_magnitude(const float_format *format, uint64_t code);
uint64_t ref_encode_magnitude(const float_format *format, double magnitude);

bool ref_is_e8m0(double value);

#endif

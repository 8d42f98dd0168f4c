/* The parameter choosers, for callers that are already in the default floating-point mode. */
#ifndef EXACTQ_API_CHOOSE_H
#define EXACTQ_API_CHOOSE_H

#include "exactq/exactq.h"

exactq_status exactq_check_chooser(exactq_dialect dialect, exactq_type out);

/* For a dialect and type that pass that check. */
exactq_status exactq_choose(exactq_dialect dialect, exactq_type out, float min, float max,
                            exactq_params *params);

#endif

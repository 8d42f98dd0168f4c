/* The parameter choosers, for callers that are already in the default floating-point mode. */
#ifndef EXACTQ_API_CHOOSE_H
#define EXACTQ_API_CHOOSE_H

#include "plan/dialects.h"

exactq_status exactq_find_chooser(exactq_dialect dialect, exactq_type out, const chooser **found);

exactq_status exactq_run_chooser(const chooser *how, const type_info *out, float min, float max,
                                 exactq_params *params);

#endif

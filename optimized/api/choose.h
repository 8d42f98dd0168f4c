/* The parameter choosers, for callers that are already in the default floating-point mode. */
#ifndef EXACTQ_API_CHOOSE_H
#define EXACTQ_API_CHOOSE_H

#include "plan/dialects.h"

/* A chooser, and the type that it chooses for, with its range narrowed if the chooser does that. */
typedef struct choice {
    const chooser *chooser;
    type_info out;
} choice;

/* Checks the fields that choosing reads. */
exactq_status exactq_find_chooser(const exactq_desc *desc, choice *found);

exactq_status exactq_run_chooser(const choice *how, float min, float max, exactq_params *params);

#endif

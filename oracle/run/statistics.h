/* What an op did to a tensor, gathered piece by piece. */
#ifndef ORACLE_RUN_STATISTICS_H
#define ORACLE_RUN_STATISTICS_H

#include "reference.h"

typedef struct statistics {
    size_t saturated, nans;
    /* For quantize: the distance from each finite x to the real number that its y stands for. */
    size_t measured;
    double max_error, squared_error;
} statistics;

void statistics_add(statistics *total, const ref_call *piece, const void *y);
double statistics_rms_error(const statistics *total);

#endif

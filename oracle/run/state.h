/* The state of one `exactq run`. */
#ifndef ORACLE_RUN_STATE_H
#define ORACLE_RUN_STATE_H

#include "run/compare.h"
#include "run/statistics.h"
#include "target/target.h"

typedef struct run_flags {
    char *output, *compare, *save_params; /* paths, or NULL */
    int everywhere;
} run_flags;

typedef struct tensor_run {
    const run_flags *flags;
    npy_reader x;
    npy_writer y;
    char *saved_param_paths[4]; /* one for each field of the result */
    ref_call asked;             /* as the user described it; in outline */
    ref_call call;              /* what runs on each piece: for dynamic_quantize, a quantize */
    ref_result chosen;          /* by dynamic_quantize */
    target *runner;
    statistics seen;
    comparison compared;
    message error;
} tensor_run;

#endif

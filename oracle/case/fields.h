/* The members of ref_params as the named fields of a call or a result. */
#ifndef ORACLE_CASE_FIELDS_H
#define ORACLE_CASE_FIELDS_H

#include "case/case.h"

typedef struct param_field {
    const char *name;
    ref_type type; /* REF_I32, or the float type of a member that is a double */
    size_t offset;
} param_field;

typedef struct param_fields {
    size_t count;
    param_field items[4];
} param_fields;

param_fields call_fields(const ref_call *call);
param_fields result_fields(const ref_call *call); /* all but `y` */

double field_get(const param_field *field, const ref_params *params);
void field_set(const param_field *field, ref_params *params, double value);

#endif

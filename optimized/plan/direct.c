/* Making a pipeline shorter, where long runs of elements share their parameters. */
#include "plan/direct.h"

static element_form form_of(exactq_type type) {
    const type_info *info = exactq_type_info(type);
    if (info->bits == 16)
        return info->kind == KIND_INTEGER ? FORM_16 : type == EXACTQ_F16 ? FORM_F16 : FORM_BF16;
    return info->bits == 32 ? FORM_32 : FORM_8;
}

void exactq_add_direct(const job *j, stage kernel, stage core, pipeline *p) {
    p->constants.in_form = form_of(j->desc.in);
    p->constants.out_form = form_of(j->desc.out);
    p->constants.core = core;
    p->takes_one_set = true;
    add_stage(p, kernel);
}

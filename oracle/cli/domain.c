#include "case/fields.h"
#include "cli/cli.h"
#include "generate/aim.h"

static void add_advice(const ref_call *call, const ref_params *params, message *error) {
    const interval scales = domain_scales(call), shifts = domain_shifts(call->dialect);
    if (call->op != REF_RESCALE && !contains(scales, params->scale))
        message_set(error, "%s, whose scales run from %.9g to %.9g", error->text, scales.low,
                    scales.high);
    if (call->op != REF_RESCALE || contains(shifts, params->shift))
        return;
    message_set(error, "%s, whose shifts run from %g to %g", error->text, shifts.low, shifts.high);
    if (contains(shifts, 31.0 - params->shift))
        message_set(error, "%s. A positive shift goes left: TOSA's shift of %d is --shift %d here",
                    error->text, params->shift, 31 - params->shift);
}

bool cli_check_domain(const ref_call *call, message *error) {
    size_t set = 0;
    while (set < call->param_count && domain_has_params(call, &call->params[set]))
        set++;
    if (set == call->param_count)
        return true;
    const param_fields fields = call_fields(call);
    message_set(error, "the parameters (");
    for (size_t f = 0; f < fields.count; f++)
        message_set(error, "%s%s%s %.10g", error->text, f > 0 ? ", " : "", fields.items[f].name,
                    field_get(&fields.items[f], &call->params[set]));
    if (call->op == REF_REQUANTIZE)
        message_set(error, "%s, out_scale %.10g", error->text, call->out_scale);
    message_set(error, "%s) are outside the domain of %s", error->text,
                ref_dialect_name(call->dialect));
    add_advice(call, &call->params[set], error);
    return message_fail(error, "%s. Add --everywhere to use them as they are", error->text);
}

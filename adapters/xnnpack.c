/* XNNPACK's convert operators, for `exactq check --kernel`. */
#include "xnnpack_convert.h"

#include <exactq/adapter.h>

static bool run(const exactq_call *call) {
    const exactq_desc *desc = &call->desc;
    const conversion wanted = {desc->in,    desc->out, desc->scale[0], desc->zero_point[0],
                               call->count, call->x,   call->y,        NULL};
    xnn_operator_t op = NULL;
    const bool ran =
        !xnn_initialize(NULL) && set_up_conversion(&wanted, &op) && !xnn_run_operator(op, NULL);
    if (op)
        xnn_delete_operator(op);
    return ran;
}

#define TYPES (EXACTQ_BIT(EXACTQ_F32) | EXACTQ_BIT(EXACTQ_I8) | EXACTQ_BIT(EXACTQ_U8))

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops = EXACTQ_BIT(EXACTQ_QUANTIZE) | EXACTQ_BIT(EXACTQ_DEQUANTIZE),
    .in_types = TYPES,
    .out_types = TYPES,
    .over_read = XNN_EXTRA_BYTES,
};

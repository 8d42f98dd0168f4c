/* XNNPACK's convert operators, for `exactq check --kernel`. */
#include <exactq/adapter.h>
#include <xnnpack.h>

static bool set_up_quantize(const exactq_call *call, xnn_operator_t *op) {
    const exactq_desc *desc = &call->desc;
    const float scale = desc->scale[0];
    const int32_t zero_point = desc->zero_point[0];
    if (desc->out == EXACTQ_I8)
        return !xnn_create_convert_nc_f32_qs8(1, 1, 1, scale, (int8_t)zero_point, INT8_MIN,
                                              INT8_MAX, 0, op) &&
               !xnn_setup_convert_nc_f32_qs8(*op, call->count, call->x, call->y, NULL);
    return !xnn_create_convert_nc_f32_qu8(1, 1, 1, scale, (uint8_t)zero_point, 0, UINT8_MAX, 0,
                                          op) &&
           !xnn_setup_convert_nc_f32_qu8(*op, call->count, call->x, call->y, NULL);
}

static bool set_up_dequantize(const exactq_call *call, xnn_operator_t *op) {
    const exactq_desc *desc = &call->desc;
    const float scale = desc->scale[0];
    const int32_t zero_point = desc->zero_point[0];
    if (desc->in == EXACTQ_I8)
        return !xnn_create_convert_nc_qs8_f32(1, 1, 1, scale, (int8_t)zero_point, 0, op) &&
               !xnn_setup_convert_nc_qs8_f32(*op, call->count, call->x, call->y, NULL);
    return !xnn_create_convert_nc_qu8_f32(1, 1, 1, scale, (uint8_t)zero_point, 0, op) &&
           !xnn_setup_convert_nc_qu8_f32(*op, call->count, call->x, call->y, NULL);
}

static bool run(const exactq_call *call) {
    xnn_operator_t op = NULL;
    const bool ran =
        !xnn_initialize(NULL) &&
        (call->desc.op == EXACTQ_QUANTIZE ? set_up_quantize : set_up_dequantize)(call, &op) &&
        !xnn_run_operator(op, NULL);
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

/* Sets up XNNPACK's convert operator between f32 and an 8-bit type, for the adapter and the
 * benchmark. In 2024 XNNPACK replaced its calls for each pair of types with one unary operator. */
#ifndef ADAPTERS_XNNPACK_CONVERT_H
#define ADAPTERS_XNNPACK_CONVERT_H

#include <exactq/exactq.h>
#include <xnnpack.h>

typedef struct conversion {
    exactq_type in, out;
    float scale;
    int32_t zero_point;
    size_t count;
    const void *x;
    void *y;
    pthreadpool_t pool;
} conversion;

/* Both forms use one dense channel. That takes the contiguous path, which threads also split.
 * The caller deletes `op` if it is set, even on failure. */
#if XNNPACK_HAS_UNARY

static inline enum xnn_datatype datatype_of(exactq_type type) {
    if (type == EXACTQ_F32)
        return xnn_datatype_fp32;
    return type == EXACTQ_I8 ? xnn_datatype_qint8 : xnn_datatype_quint8;
}

static inline bool set_up_conversion(const conversion *c, xnn_operator_t *op) {
    const struct xnn_quantization_params params = {.zero_point = c->zero_point, .scale = c->scale};
    const bool quantizes = c->in == EXACTQ_F32;
    return !xnn_create_unary_elementwise_nc(xnn_unary_convert, datatype_of(c->in),
                                            datatype_of(c->out), NULL, quantizes ? NULL : &params,
                                            quantizes ? &params : NULL, 0, op) &&
           !xnn_reshape_unary_elementwise_nc(*op, c->count, 1, 1, 1, c->pool) &&
           !xnn_setup_unary_elementwise_nc(*op, c->x, c->y);
}

#else

static inline bool set_up_conversion(const conversion *c, xnn_operator_t *op) {
    const int8_t signed_zero = (int8_t)c->zero_point;
    const uint8_t unsigned_zero = (uint8_t)c->zero_point;
    if (c->out == EXACTQ_I8)
        return !xnn_create_convert_nc_f32_qs8(1, 1, 1, c->scale, signed_zero, INT8_MIN, INT8_MAX, 0,
                                              op) &&
               !xnn_setup_convert_nc_f32_qs8(*op, c->count, c->x, c->y, c->pool);
    if (c->out == EXACTQ_U8)
        return !xnn_create_convert_nc_f32_qu8(1, 1, 1, c->scale, unsigned_zero, 0, UINT8_MAX, 0,
                                              op) &&
               !xnn_setup_convert_nc_f32_qu8(*op, c->count, c->x, c->y, c->pool);
    if (c->in == EXACTQ_I8)
        return !xnn_create_convert_nc_qs8_f32(1, 1, 1, c->scale, signed_zero, 0, op) &&
               !xnn_setup_convert_nc_qs8_f32(*op, c->count, c->x, c->y, c->pool);
    return !xnn_create_convert_nc_qu8_f32(1, 1, 1, c->scale, unsigned_zero, 0, op) &&
           !xnn_setup_convert_nc_qu8_f32(*op, c->count, c->x, c->y, c->pool);
}

#endif
#endif

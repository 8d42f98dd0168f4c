/* oneDNN's reorder between f32 and an 8-bit type, for `exactq check --kernel`. */
#include <exactq/adapter.h>
#include <oneapi/dnnl/dnnl.h>

typedef struct reorder {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    dnnl_primitive_attr_t attributes;
    dnnl_primitive_desc_t plan;
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t arguments[4];
    int argument_count;
} reorder;

static dnnl_data_type_t data_type_of(exactq_type type) {
    if (type == EXACTQ_F32)
        return dnnl_f32;
    return type == EXACTQ_I8 ? dnnl_s8 : dnnl_u8;
}

static bool add_argument(reorder *self, int role, dnnl_data_type_t type, size_t count,
                         const void *data) {
    const dnnl_dims_t shape = {(dnnl_dim_t)count};
    dnnl_exec_arg_t *added = &self->arguments[self->argument_count++];
    added->arg = role;
    dnnl_memory_desc_t layout;
#if DNNL_VERSION_MAJOR < 3
    return !dnnl_memory_desc_init_by_tag(&layout, 1, shape, type, dnnl_a) &&
           !dnnl_memory_create(&added->memory, &layout, self->engine, (void *)data);
#else
    if (dnnl_memory_desc_create_with_tag(&layout, 1, shape, type, dnnl_a))
        return false;
    const bool made = !dnnl_memory_create(&added->memory, layout, self->engine, (void *)data);
    dnnl_memory_desc_destroy(layout);
    return made;
#endif
}

/* Version 2 takes a factor, so its callers pass 1 / s to quantize. Version 3 takes the scale. */
static bool set_parameters(reorder *self, const exactq_desc *desc) {
    const int side = desc->op == EXACTQ_QUANTIZE ? DNNL_ARG_DST : DNNL_ARG_SRC;
#if DNNL_VERSION_MAJOR < 3
    const float factor = side == DNNL_ARG_DST ? 1 / desc->scale[0] : desc->scale[0];
    return !dnnl_primitive_attr_set_output_scales(self->attributes, 1, 0, &factor) &&
           !dnnl_primitive_attr_set_zero_points(self->attributes, side, 1, 0, desc->zero_point);
#else
    return !dnnl_primitive_attr_set_scales_mask(self->attributes, side, 0) &&
           !dnnl_primitive_attr_set_zero_points_mask(self->attributes, side, 0) &&
           add_argument(self, DNNL_ARG_ATTR_SCALES | side, dnnl_f32, 1, desc->scale) &&
           add_argument(self, DNNL_ARG_ATTR_ZERO_POINTS | side, dnnl_s32, 1, desc->zero_point);
#endif
}

static bool plan(reorder *self) {
#if DNNL_VERSION_MAJOR < 3
    const dnnl_memory_desc_t *from = NULL, *to = NULL;
#else
    const_dnnl_memory_desc_t from = NULL, to = NULL;
#endif
    return !dnnl_memory_get_memory_desc(self->arguments[0].memory, &from) &&
           !dnnl_memory_get_memory_desc(self->arguments[1].memory, &to) &&
           !dnnl_reorder_primitive_desc_create(&self->plan, from, self->engine, to, self->engine,
                                               self->attributes) &&
           !dnnl_primitive_create(&self->primitive, self->plan);
}

/* Each of these calls takes NULL. */
static void release(reorder *self) {
    dnnl_primitive_destroy(self->primitive);
    dnnl_primitive_desc_destroy(self->plan);
    for (int i = 0; i < self->argument_count; i++)
        dnnl_memory_destroy(self->arguments[i].memory);
    dnnl_primitive_attr_destroy(self->attributes);
    dnnl_stream_destroy(self->stream);
    dnnl_engine_destroy(self->engine);
}

static bool run(const exactq_call *call) {
    const exactq_desc *desc = &call->desc;
    reorder self = {0};
    const bool ran =
        !dnnl_engine_create(&self.engine, dnnl_cpu, 0) &&
        !dnnl_stream_create(&self.stream, self.engine, dnnl_stream_default_flags) &&
        !dnnl_primitive_attr_create(&self.attributes) &&
        add_argument(&self, DNNL_ARG_SRC, data_type_of(desc->in), call->count, call->x) &&
        add_argument(&self, DNNL_ARG_DST, data_type_of(desc->out), call->count, call->y) &&
        set_parameters(&self, desc) && plan(&self) &&
        !dnnl_primitive_execute(self.primitive, self.stream, self.argument_count, self.arguments) &&
        !dnnl_stream_wait(self.stream);
    release(&self);
    return ran;
}

#define TYPES (EXACTQ_BIT(EXACTQ_F32) | EXACTQ_BIT(EXACTQ_I8) | EXACTQ_BIT(EXACTQ_U8))

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops = EXACTQ_BIT(EXACTQ_QUANTIZE) | EXACTQ_BIT(EXACTQ_DEQUANTIZE),
    .in_types = TYPES,
    .out_types = TYPES,
};

/* Choosing parameters for each channel and quantizing with them, a window of channels at a time. */
#include "api/choose.h"
#include "api/ranges.h"
#include "isa/fp_mode.h"
#include "plan/execute.h"
#include "plan/validate.h"

typedef struct dynamic_call {
    exactq_desc desc;
    choice how;
    tensor input;
    void *y;
} dynamic_call;

/* Chooses for `count` channels, and gives the factor to quantize each with. With no `params`, it
 * only finds whether it could. It is not inlined, so that its arrays leave the stack before
 * quantizing starts. */
__attribute__((noinline)) static exactq_status choose_window(const dynamic_call *call, size_t first,
                                                             size_t count, exactq_params *params,
                                                             float *factor) {
    float min[WINDOW];
    float max[WINDOW];
    exactq_find_ranges(&call->input, first, count, min, max);
    exactq_params chosen[WINDOW];
    for (size_t i = 0; i < count; i++) {
        const exactq_status status = exactq_run_chooser(&call->how, min[i], max[i], &chosen[i]);
        if (status != EXACTQ_OK)
            return status;
    }
    for (size_t i = 0; params && i < count; i++) {
        const bool vanishes = (float)chosen[i].scale == 0;
        if (vanishes)
            chosen[i].scale = 1;
        factor[i] = (float)chosen[i].scale;
        /* Zeros stay zeros even if this is infinite, as a NaN becomes the zero point. */
        if (call->how.chooser->inverts_range && !vanishes)
            factor[i] = (float)call->how.out.max / magnitude_of(min[i], max[i]);
        params[i] = chosen[i];
    }
    return EXACTQ_OK;
}

static int32_t clamp(int32_t value, const exactq_desc *desc) {
    return !desc->clamp            ? value
           : value < desc->out_min ? desc->out_min
           : value > desc->out_max ? desc->out_max
                                   : value;
}

/* The clamp that quantizing takes. */
static void set_output_range(const choice *how, exactq_desc *desc) {
    if (how->chooser->ignores_clamp)
        desc->clamp = false;
    if (how->chooser->omits_least) {
        const int32_t min = clamp(-how->out.max, desc);
        desc->out_max = clamp(how->out.max, desc);
        desc->out_min = min;
        desc->clamp = true;
    }
}

__attribute__((noinline)) static void quantize_window(const dynamic_call *call, size_t first,
                                                      size_t count, const exactq_params *params,
                                                      const float *factor) {
    int32_t zero_point[WINDOW];
    float nudged_min[WINDOW];
    float nudged_max[WINDOW];
    for (size_t i = 0; i < count; i++) {
        zero_point[i] = params[i].zero_point;
        nudged_min[i] = params[i].nudged_min;
        nudged_max[i] = params[i].nudged_max;
    }
    const chooser *row = call->how.chooser;
    job window = {.desc = call->desc,
                  .variant = &exactq_dialect_info(row->quantizes_as)->ops[EXACTQ_QUANTIZE],
                  .scale_type = EXACTQ_F32,
                  .precision = EXACTQ_F32,
                  .scale_is_inverted = row->inverts_range,
                  .shape = call->input.shape};
    window.desc.param_count = window.desc.zero_point_count = count;
    window.desc.scale = factor;
    window.desc.zero_point = zero_point;
    window.desc.nudged_min = nudged_min;
    window.desc.nudged_max = nudged_max;
    window.desc.no_saturate = false;
    set_output_range(&call->how, &window.desc);

    pipeline p;
    exactq_make_pipeline(&window, &p);
    const execution e = {&p, &window.shape, call->input.x, call->y, 0};
    exactq_execute_window(&e, 0, first, count, &window, 0);
    finish_execution(&e);
}

static exactq_status dynamic_quantize(const dynamic_call *call, exactq_params *params) {
    const size_t channels = call->desc.param_count;
    float factor[WINDOW];
    /* A refusal writes nothing, so every later window is tried before the first is written. */
    for (size_t first = WINDOW; first < channels; first += WINDOW) {
        const exactq_status status =
            choose_window(call, first, min_size(WINDOW, channels - first), NULL, NULL);
        if (status != EXACTQ_OK)
            return status;
    }
    for (size_t first = 0; first < channels; first += WINDOW) {
        const size_t count = min_size(WINDOW, channels - first);
        const exactq_status status = choose_window(call, first, count, params + first, factor);
        if (status != EXACTQ_OK)
            return status;
        if (call->input.shape.elements != 0)
            quantize_window(call, first, count, params + first, factor);
    }
    return EXACTQ_OK;
}

exactq_status exactq_dynamic_quantize(const exactq_desc *desc, const float *x, void *y,
                                      exactq_params *params) {
    dynamic_call call;
    call.y = y;
    exactq_status status = exactq_read_desc(desc, &call.desc);
    if (status == EXACTQ_OK)
        status = exactq_open_tensor(&call.desc, x, &call.input);
    if (status == EXACTQ_OK)
        status = exactq_find_chooser(&call.desc, &call.how);
    if (status == EXACTQ_OK)
        status = exactq_check_buffers(x, 32, y, call.how.out.bits, &call.input.shape);
    if (status != EXACTQ_OK)
        return status;
    if (call.desc.param_count != 0 && !params)
        return EXACTQ_ERROR_NULL;

    const fp_mode callers = fp_enter();
    status = dynamic_quantize(&call, params);
    fp_leave(callers);
    return status;
}

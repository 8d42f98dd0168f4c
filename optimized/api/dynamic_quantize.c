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

/* The ranges of a window's channels, widened to hold 0. */
typedef struct window_ranges {
    _Alignas(TABLE_ALIGNMENT) float low[WINDOW], high[WINDOW];
} window_ranges;

/* What quantizing reads of a window's parameters. */
typedef struct window_factors {
    _Alignas(TABLE_ALIGNMENT) float factor[WINDOW];
    int32_t zero_point[WINDOW];
} window_factors;

/* The quick way, for rows of the input. False if it cannot be taken, or met a value that needs a
 * closer look. */
static bool find_moderate_ranges(const tensor *t, size_t first, size_t length, size_t count,
                                 window_ranges *r) {
    return t->shape.x_stride == 0 && length >= lane_count(t->kernels) &&
           t->kernels->reach_of_rows(t->x + 4 * first * length, length, count, r->low, r->high);
}

/* Also finds whether each channel has parameters. */
static exactq_status find_window_ranges(const dynamic_call *call, size_t first, size_t count,
                                        window_ranges *r) {
    const tensor *t = &call->input;
    if (t->shape.lines == 1 && find_moderate_ranges(t, first, t->shape.run, count, r))
        return EXACTQ_OK;
    exactq_find_ranges(t, first, count, r->low, r->high);
    for (size_t i = 0; i < count; i++) {
        r->low[i] = r->low[i] < 0 ? r->low[i] : 0;
        r->high[i] = r->high[i] > 0 ? r->high[i] : 0;
        if (bits_of_f32(magnitude_of(r->low[i], r->high[i])) <= MODERATE_REACH)
            continue;
        exactq_params unused;
        const exactq_status status = exactq_run_chooser(&call->how, r->low[i], r->high[i], &unused);
        if (status != EXACTQ_OK)
            return status;
    }
    return EXACTQ_OK;
}

static void choose_by_kernel(const dynamic_call *call, window_ranges *r, size_t count,
                             exactq_params *params, window_factors *found) {
    double scale[WINDOW];
    for (size_t i = count; i % MAX_LANES != 0; i++)
        r->low[i] = r->high[i] = 0;
    const type_info *out = &call->how.out;
    call->input.kernels->choose_tflite(&(choice_call){
        r->low, r->high, count, {out->min, out->max}, scale, found->factor, found->zero_point});
    for (size_t i = 0; i < count; i++)
        put_params(&params[i],
                   (exactq_params){.scale = scale[i], .zero_point = found->zero_point[i]});
}

static void choose_by_formula(const dynamic_call *call, const window_ranges *r, size_t count,
                              exactq_params *params, window_factors *found) {
    call->how.chooser->choose(r->low, r->high, count, &call->how.out, params);
    for (size_t i = 0; i < count; i++) {
        found->zero_point[i] = params[i].zero_point;
        found->factor[i] = (float)params[i].scale;
    }
}

/* Chooses for `count` channels. With no `params`, it only finds whether it could. It is not
 * inlined, so that its arrays leave the stack before quantizing starts. */
__attribute__((noinline)) static exactq_status choose_window(const dynamic_call *call, size_t first,
                                                             size_t count, exactq_params *params,
                                                             window_factors *found) {
    window_ranges r;
    const exactq_status status = find_window_ranges(call, first, count, &r);
    if (status != EXACTQ_OK || !params)
        return status;
    const chooser *row = call->how.chooser;
    if (row->choose == exactq_choose_tflite && count > 1)
        choose_by_kernel(call, &r, count, params, found);
    else
        choose_by_formula(call, &r, count, params, found);

    const key_range positive = {1, F32_INFINITY};
    if (!row->inverts_range && count >= MAX_LANES &&
        call->input.kernels->are_within(found->factor, count, -1, positive))
        return EXACTQ_OK;
    for (size_t i = 0; i < count; i++) {
        if (found->factor[i] == 0) {
            params[i].scale = found->factor[i] = 1;
        } else if (row->inverts_range) {
            /* Zeros stay zeros even if this is infinite, as a NaN becomes the zero point. */
            found->factor[i] = (float)call->how.out.max / magnitude_of(r.low[i], r.high[i]);
        }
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
                                                      const window_factors *found) {
    const chooser *row = call->how.chooser;
    float nudged_min[WINDOW];
    float nudged_max[WINDOW];
    const bool is_nudged = row->quantizes_as == EXACTQ_ONE;
    for (size_t i = 0; is_nudged && i < count; i++) {
        nudged_min[i] = params[i].nudged_min;
        nudged_max[i] = params[i].nudged_max;
    }
    job window = {.desc = call->desc,
                  .variant = &exactq_dialect_info(row->quantizes_as)->ops[EXACTQ_QUANTIZE],
                  .in = exactq_type_info(EXACTQ_F32),
                  .out = exactq_type_info(call->desc.out),
                  .scale_type = EXACTQ_F32,
                  .precision = EXACTQ_F32,
                  .scale_is_inverted = row->inverts_range,
                  .shape = call->input.shape};
    window.desc.param_count = window.desc.zero_point_count = count;
    window.desc.scale = found->factor;
    window.desc.zero_point = found->zero_point;
    window.desc.nudged_min = is_nudged ? nudged_min : NULL;
    window.desc.nudged_max = is_nudged ? nudged_max : NULL;
    window.desc.no_saturate = false;
    set_output_range(&call->how, &window.desc);

    pipeline p;
    exactq_make_pipeline(&window, &p);
    const execution e = {&p, &window.shape, call->input.x, call->y, 0};
    exactq_execute_window(&e, 0, first, count, &window, 0);
    finish_execution(&e);
}

/* A refusal writes nothing, so the later windows are tried before the first is written. One look
 * at the whole tensor mostly settles that. */
__attribute__((noinline)) static exactq_status try_later_windows(const dynamic_call *call) {
    const size_t channels = call->desc.param_count;
    window_ranges whole;
    if (channels <= WINDOW ||
        find_moderate_ranges(&call->input, 0, call->input.shape.elements, 1, &whole))
        return EXACTQ_OK;
    for (size_t first = WINDOW; first < channels; first += WINDOW) {
        const exactq_status status =
            choose_window(call, first, min_size(WINDOW, channels - first), NULL, NULL);
        if (status != EXACTQ_OK)
            return status;
    }
    return EXACTQ_OK;
}

static exactq_status dynamic_quantize(const dynamic_call *call, exactq_params *params) {
    const size_t channels = call->desc.param_count;
    window_factors found;
    exactq_status status = try_later_windows(call);
    for (size_t first = 0; first < channels && status == EXACTQ_OK; first += WINDOW) {
        const size_t count = min_size(WINDOW, channels - first);
        status = choose_window(call, first, count, params + first, &found);
        if (status == EXACTQ_OK && call->input.shape.elements != 0)
            quantize_window(call, first, count, params + first, &found);
    }
    return status;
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

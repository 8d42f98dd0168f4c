/* An adapter is told all of a layer, and is sent only what it declares. The kernel here puts the
 * reference's call together again from what it was told. */
#include "generate/generate.h"
#include "probe.h"
#include "target/kinds.h"
#include "worker/serve.h"

#include <string.h>

enum { CALLS = 6, TYPES = EXACTQ_BIT(EXACTQ_I8) | EXACTQ_BIT(EXACTQ_U8) | EXACTQ_BIT(EXACTQ_I16) };

static const int numbers[REF_OP_COUNT] = {[REF_FULLY_CONNECTED] = EXACTQ_FULLY_CONNECTED,
                                          [REF_CONV2D] = EXACTQ_CONV2D,
                                          [REF_DEPTHWISE_CONV2D] = EXACTQ_DEPTHWISE_CONV2D,
                                          [REF_ADD] = EXACTQ_ADD,
                                          [REF_SUB] = EXACTQ_SUB,
                                          [REF_MUL] = EXACTQ_MUL,
                                          [REF_AVERAGE_POOL2D] = EXACTQ_AVERAGE_POOL2D,
                                          [REF_MAX_POOL2D] = EXACTQ_MAX_POOL2D,
                                          [REF_MEAN] = EXACTQ_MEAN,
                                          [REF_SOFTMAX] = EXACTQ_SOFTMAX,
                                          [REF_LOGISTIC] = EXACTQ_LOGISTIC,
                                          [REF_TANH] = EXACTQ_TANH};

static void set_slot(ref_call *call, ref_field slot, const void *data, size_t count) {
    if (ref_op_takes(call->op, slot))
        call->slots[slot] = (ref_tensor){ref_slot_type(call, slot), count, (void *)data};
}

static void set_list(ref_call *call, ref_field list, const int32_t *values, size_t count) {
    for (size_t i = 0; ref_op_takes(call->op, list) && i < count; i++)
        ref_assign(call, list, i, values[i]);
}

static ref_shape shape_of(const size_t *dims, size_t rank) {
    ref_shape shape = {.rank = rank};
    for (size_t i = 0; i < rank; i++)
        shape.dims[i] = dims[i];
    return shape;
}

static bool evaluate(const exactq_call *told) {
    const exactq_desc *desc = &told->desc;
    ref_call call = {.in = (ref_type)desc->in,
                     .out = (ref_type)desc->out,
                     .shape = shape_of(desc->shape, desc->rank),
                     .w_type = (ref_type)desc->w_type,
                     .w_shape = shape_of(desc->w_shape, desc->w_rank),
                     .bias_type = told->bias_i64 ? REF_I64 : REF_NO_TYPE};
    while (numbers[call.op] != told->op)
        call.op++;
    call.variant = ref_variant_named(call.op, told->dialect);
    set_list(&call, REF_WINDOW, told->window, 2);
    set_list(&call, REF_STRIDE, told->stride, 2);
    set_list(&call, REF_DILATION, told->dilation, 2);
    set_list(&call, REF_PADDING, told->padding, 4);
    set_list(&call, REF_AXES, told->axes, told->axis_count);
    set_slot(&call, REF_X, told->x, told->count);
    set_slot(&call, REF_W, told->w, ref_shape_size(&call.w_shape));
    set_slot(&call, REF_SCALE, desc->scale, desc->param_count);
    set_slot(&call, REF_ZERO_POINT, desc->zero_point, desc->zero_point_count);
    set_slot(&call, REF_W_SCALE, desc->w_scale, desc->w_scale_count);
    set_slot(&call, REF_W_ZERO_POINT, desc->w_zero_point, desc->w_zero_point_count);
    set_slot(&call, REF_BIAS, desc->bias ? (const void *)desc->bias : told->bias_i64,
             desc->bias_count);
    set_slot(&call, REF_BETA, &told->beta, 1);
    set_slot(&call, REF_OUT_SCALE, &desc->out_scale, 1);
    set_slot(&call, REF_OUT_ZERO_POINT, &desc->out_zero_point, 1);
    if (desc->clamp) {
        set_slot(&call, REF_OUT_MIN, &desc->out_min, 1);
        set_slot(&call, REF_OUT_MAX, &desc->out_max, 1);
    }
    const ref_shape y_shape = ref_output_shape(&call);
    if (told->y_rank != y_shape.rank ||
        memcmp(told->y_shape, y_shape.dims, y_shape.rank * sizeof(size_t)) != 0)
        return false;
    ref_evaluate(&call, &(ref_result){.y = {call.out, told->y_count, told->y}});
    return true;
}

static bool read_past_w(const exactq_call *told) {
    const ref_shape shape = shape_of(told->desc.w_shape, told->desc.w_rank);
    const size_t bytes = ref_bytes((ref_type)told->desc.w_type, ref_shape_size(&shape));
    *(uint8_t *)told->y = ((const uint8_t *)told->w)[bytes];
    return true;
}

static bool change_w(const exactq_call *told) {
    *(uint8_t *)told->w ^= 1;
    return true;
}

static exactq_adapter adapter;

static int serve(const char *path) {
    (void)path;
    server self = server_create();
    server_adopt(&self, &adapter);
    return server_run(&self);
}

static target *open_adapter(bool (*run)(const exactq_call *), uint32_t takes, uint64_t w_types,
                            message *error) {
    adapter = (exactq_adapter){.version = EXACTQ_ADAPTER_VERSION,
                               .run = run,
                               .in_types = TYPES,
                               .out_types = TYPES,
                               .w_types = w_types,
                               .takes = takes};
    for (ref_op op = 0; op < REF_OP_COUNT; op++)
        adapter.ops |= numbers[op] ? EXACTQ_BIT(numbers[op]) : 0;
    return open_worker("layers", EXACTQ_ISA_BEST, launch_function(serve, ""), error);
}

static ref_call draw(rng *random, ref_op op, size_t nth) {
    const ref_op_info *info = ref_op_of(op);
    generator_options options = {op, &info->variants[nth % info->variant_count],
                                 .within = support_everything()};
    options.within.max_elements = 40;
    ref_call call;
    message error;
    if (!generate_call(random, &options, &call, &error))
        fail_msg("%s", error.text);
    return call;
}

static void every_layer_arrives_whole(void **state) {
    (void)state;
    message error;
    const uint32_t takes = ~(uint32_t)(EXACTQ_TAKES_IN_PLACE | EXACTQ_TAKES_ANY_FLOAT_MODE);
    target *kernel = must_open(open_adapter(evaluate, takes, TYPES, &error), &error);
    rng random = {1};
    for (ref_op op = 0; op < REF_OP_COUNT; op++) {
        for (size_t i = 0; numbers[op] && i < CALLS * ref_op_of(op)->variant_count; i++) {
            ref_call call = draw(&random, op, i);
            const modifiers how = generate_modifiers(&random);
            assert_agrees(kernel, &call, &how);
            call_free(&call);
        }
    }
    target_close(kernel);
}

static bool differs_from(const ref_list *list, int usual) {
    for (size_t i = 0; i < list->count; i++)
        if (list->values[i] != usual)
            return true;
    return false;
}

static void what_is_not_declared_is_skipped(void **state) {
    (void)state;
    message error;
    target *kernel = must_open(open_adapter(evaluate, 0, EXACTQ_BIT(EXACTQ_I8), &error), &error);
    rng random = {2};
    size_t counts[2] = {0};
    for (size_t i = 0; i < 600; i++) {
        static const ref_op ops[] = {REF_CONV2D, REF_FULLY_CONNECTED, REF_ADD, REF_SOFTMAX};
        ref_call call = draw(&random, ops[i % 4], i / 4);
        const bool asks_more =
            differs_from(&call.stride, 1) || differs_from(&call.dilation, 1) ||
            differs_from(&call.padding, 0) || ref_value_or_default(&call, REF_BETA) != 1 ||
            call.bias_type == REF_I64 || call.out_min.data || !ref_is_per_tensor(&call) ||
            (ref_has_weights(call.op) && call.w_type != REF_I8) ||
            (call.op == REF_ADD &&
             (call.x.count != call.w.count || call.x.count != ref_output_count(&call)));
        assert_int_equal(target_skips(kernel, &call, &error), asks_more);
        counts[asks_more]++;
        call_free(&call);
    }
    assert_true(counts[0] > 50 && counts[1] > 50);
    target_close(kernel);
}

static void expect_fault(bool (*run)(const exactq_call *), const char *text) {
    message error;
    target *kernel = must_open(open_adapter(run, UINT32_MAX, TYPES, &error), &error);
    probe conv = {.call = draw(&(rng){3}, REF_CONV2D, 0)};
    conv.result = result_allocate(&conv.call);
    probe_expect(&conv, kernel, NULL, OUTCOME_FAILED, text);
    probe_free(&conv);
    target_close(kernel);
}

static void the_weights_are_guarded(void **state) {
    (void)state;
    expect_fault(read_past_w, "outside w:");
    expect_fault(change_w, "changed its input, w");
}

static void a_layer_with_weights_must_declare_their_types(void **state) {
    (void)state;
    message error;
    assert_null(open_adapter(evaluate, 0, 0, &error));
    assert_contains(error.text, "exactq_kernel.w_types");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layer_arrives_whole),
        cmocka_unit_test(what_is_not_declared_is_skipped),
        cmocka_unit_test(the_weights_are_guarded),
        cmocka_unit_test(a_layer_with_weights_must_declare_their_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

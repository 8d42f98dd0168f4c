/* The layers' refusals, domains and terms. Their results are in corpus/edges. */
#include "case/json.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Small valid cases, as JSON with ' for ". A row of a test changes some of their keys. */
#define UNIT "'dialect':'tflite','in':'i8','out':'i8','scale':1,'out_scale':1,"
#define WITH_W UNIT "'w_type':'i8','w_scale':1,'x':[1],'w':[1],"
#define U8 "'in':'u8','out':'u8','w_type':'u8',"
#define I16 "'in':'i16','out':'i16',"
#define AS(dialect) "'dialect':'" dialect "',"
#define TWO_CHANNELS "'w_shape':[2,1],'w':[1,1],"

static const char
    dense[] = WITH_W "'op':'fully_connected','shape':[1,1],'w_shape':[1,1],",
    conv[] = WITH_W "'op':'conv2d','shape':[1,1,1,1],'w_shape':[1,1,1,1],",
    depthwise[] = WITH_W "'op':'depthwise_conv2d','shape':[1,1,1,1],'w_shape':[1,1,1,1],",
    add[] = WITH_W "'op':'add','shape':[1],'w_shape':[1],",
    mul[] = WITH_W "'op':'mul','shape':[1],'w_shape':[1],",
    average[] = UNIT "'op':'average_pool2d','shape':[1,1,1,1],'window':[1,1],'x':[1],",
    largest[] = UNIT "'op':'max_pool2d','shape':[1,1,1,1],'window':[1,1],'x':[1],",
    mean[] = UNIT "'op':'mean','shape':[1,1,1,1],'axes':[1,2],'x':[1],",
    softmax[] =
        UNIT "'op':'softmax','shape':[1],'x':[1],'out_scale':0.00390625,'out_zero_point':-128,",
    logistic[] =
        UNIT "'op':'logistic','shape':[1],'x':[1],'out_scale':0.00390625,'out_zero_point':-128,",
    tanh_case[] = UNIT "'op':'tanh','shape':[1],'x':[1],'out_scale':0.0078125,",
    quantize[] =
        "'op':'quantize','dialect':'tflite-optimized','in':'f32','out':'i8','shape':[1],'scale':1,";

/* The last of two equal keys counts. */
static bool read_case(const char *base, const char *changes, test_case *item, message *error) {
    message text;
    message_set(&text, "{%s%s%s'note':''}", base, changes,
                *changes && changes[strlen(changes) - 1] != ',' ? "," : "");
    for (char *quote = text.text; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *object = json_loads(text.text, 0, NULL);
    assert_non_null(object);
    char *line = json_dumps(object, 0);
    const bool is_read = case_from_text(line, strlen(line), item, error);
    free(line);
    json_decref(object);
    return is_read;
}

static test_case case_of(const char *base, const char *changes) {
    test_case item;
    message error;
    if (!read_case(base, changes, &item, &error))
        fail_msg("%s: %s", changes, error.text);
    return item;
}

/* Verifies: LAYER-7 */
static void what_does_not_fit_is_refused_by_name(void **state) {
    (void)state;
    static const char *const rows[][3] = {
        {dense, "'w_type':'i16'", "w_type: must be i8 or u8"},
        {dense, "'bias_type':'i64'", "bias_type:"},
        {dense, I16 "'bias_type':'f32'", "bias_type:"},
        {dense, "'w_shape':[1]", "w_shape: needs 2"},
        {dense, "'w_shape':[0,1]", "w_shape: needs 2"},
        {dense, "'w_shape':[1,2]", "w_shape: its last"},
        {dense, "'w_shape':[4e15,4e15]", "w_shape: the element count overflows"},
        {dense, "'shape':[]", "w_shape: its last"},
        {dense, "'w':[1,2]", "w: needs 1 value"},
        {dense, TWO_CHANNELS "'w_scale':[1,2,3]", "w_scale: needs 2 values"},
        {dense, TWO_CHANNELS "'bias':[1,2,3]", "bias: needs 2 values"},
        {dense, TWO_CHANNELS "'scale':[1,2]", "scale: needs 1 value"},
        {dense, "'w_zero_point':128", "w_zero_point: outside its type"},
        {dense, "'shape':[16777217,1]", "shape: too much work"},
        {dense, "'shape':[1025,1024],'w_shape':[1024,1024]", "shape: too much work"},
        {conv, "'w_shape':[1,1]", "w_shape: needs 4"},
        {conv, "'w_shape':[1,1,1,2]", "w_shape: its last"},
        {conv, "'w_shape':[1,2,1,1]", "w_shape: the window"},
        {conv, "'shape':[1,1,1]", "shape: needs 4"},
        {conv, "'shape':[1,0,1,1]", "shape: needs 4"},
        {conv, "'stride':[1]", "stride: needs 2"},
        {conv, "'stride':[1,0]", "stride: needs 2"},
        {conv, "'stride':[]", "stride: must be an array"},
        {conv, "'dilation':[-1,1]", "dilation: needs 2"},
        {conv, "'padding':[0,0]", "padding: needs 4"},
        {conv, "'padding':[1,0,0,0]", "padding: a window lies wholly"},
        {conv, "'padding':[0,0,0,1]", "padding: a window lies wholly"},
        {conv, "'padding':[2e9,2e9,2e9,2e9]", "shape: too much work"},
        {depthwise, "'w_shape':[1]", "w_shape: needs 4"},
        {depthwise, "'stride':[0,0]", "stride: needs 2"},
        {depthwise, "'w_shape':[2,1,1,1]", "w_shape: must start with 1"},
        {depthwise, "'shape':[1,1,1,2],'w_shape':[1,1,1,3]", "w_shape: must start with 1"},
        {add, "'w_type':'u8'", "w_type: must be the input's"},
        {add, "'shape':[2],'w_shape':[3]", "w_shape: cannot be broadcast"},
        {add, "'shape':[5000,1],'w_shape':[5000]", "shape: too much work"},
        {average, "'window':[1,2]", "window: the window"},
        {average, "'window':[0,1]", "window: needs 2"},
        {mean, "'axes':[4]", "axes: each must be"},
        {mean, "'axes':[-5]", "axes: each must be"},
        {mean, "'axes':[1,-3]", "axes: must name"},
        {mean, "'shape':[1,0,1,1]", "shape: this op takes no dimension of 0"},
        {softmax, "'shape':[]", "shape: needs at least one"},
        {softmax, "'scale':1.4901161193847656e-8", "scale: tflite's softmax needs"},
        {softmax, "'beta':0", "beta: must be positive"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        test_case item;
        message error = {"accepted"};
        if (read_case(rows[i][0], rows[i][1], &item, &error) ||
            strncmp(error.text, rows[i][2], strlen(rows[i][2])) != 0)
            fail_msg("%s: %s", rows[i][1], error.text);
    }
}

/* Verifies: LAYER-7 */
static void a_list_that_is_needed_cannot_be_empty(void **state) {
    (void)state;
    test_case pool = case_of(average, ""), over_axes = case_of(mean, "");
    pool.call.window.count = over_axes.call.axes.count = 0;
    assert_int_equal(ref_check(&pool.call).field, REF_WINDOW);
    assert_int_equal(ref_check(&over_axes.call).field, REF_AXES);
    case_free(&pool);
    case_free(&over_axes);
}

static void expect_domain(const char *base, const char *common, const char *change,
                          bool is_inside) {
    message changes;
    message_set(&changes, "%s%s", common, change);
    test_case item = case_of(base, changes.text);
    if (ref_call_in_domain(&item.call) != is_inside)
        fail_msg("%s%s should be %s", base, changes.text, is_inside ? "inside" : "outside");
    case_free(&item);
}

/* Verifies: REF-3 */
static void each_domain_has_an_inside_and_an_outside(void **state) {
    (void)state;
    static const struct {
        const char *base, *common, *inside, *outside;
    } rows[] = {
        {dense, "", "'w':[-127]", "'w':[-128]"},
        {dense, TWO_CHANNELS, "'bias':5", "'bias':2e9"},
        {dense, "", "'zero_point':1", "'w_zero_point':1"},
        {dense, "", "'w_scale':1e-18", "'w_scale':1e-19"},
        {dense, "", "'bias_type':'i32'", "'w_type':'u8'"},
        {dense, I16, "", "'zero_point':1"},
        {dense, U8, "'w_zero_point':1", "'w_type':'i8'"},
        {dense, U8 TWO_CHANNELS, "", "'w_scale':[1,1]"},
        {dense, U8 TWO_CHANNELS, "", "'w_zero_point':[1,1]"},
        {dense, "'w_scale':0.25,", "'bias':2147483646", "'bias':2147483647"},
        {dense, "", "'bias':1073741822", "'bias':1073741823"},
        {dense, "'x':[0],", "'w_scale':1e9", "'w_scale':2e9"},
        {dense, AS("tflite-single"), "'bias':2e9", "'bias':2e9,'w_scale':2"},
        {dense, I16 "'bias_type':'i64','w_scale':1e-9,", "'bias':1e14", "'bias':2e14"},
        {dense, I16 "'bias_type':'i64',", "'w_scale':126", "'w_scale':127"},
        {dense, I16 "'bias_type':'i64',", "'bias':1e9", "'bias':2e9"},
        {dense, AS("xnnpack"), "'w_scale':255", "'w_scale':256"},
        {dense, AS("xnnpack"), "'w_scale':3e-10", "'w_scale':2e-10"},
        {dense, AS("xnnpack"), "'bias':2147483646", "'bias':2147483647"},
        {dense, AS("xnnpack"), "", "'w_type':'u8'"},
        {dense, AS("onnx"), "'w':[-128],'w_zero_point':1", "'w_type':'u8'"},
        {dense, AS("onnx") U8, "'w_type':'i8'", "'bias':2147483647"},
        {dense, AS("onnx") "'scale':1e18,'w_scale':1e18,", "", "'out_scale':1e-3"},
        {add, "", "'scale':524287", "'scale':524288"},
        {add, I16 "'w_type':'i16',", "'scale':1.01", "'scale':0.9999"},
        {add, I16 "'w_type':'i16',", "'w_scale':3", "'w_scale':4"},
        {add, I16 "'w_type':'i16',", "'out_scale':3", "'out_scale':4"},
        {add, AS("xnnpack"), "'scale':255", "'scale':256"},
        {add, AS("onnx-arm"), "'w_scale':0.001", "'w_scale':0.0009"},
        {add, AS("onnx"), "'scale':2e9", "'scale':3e9"},
        {mul, "'x':[2],", "'scale':5e8", "'scale':6e8"},
        {mul, AS("onnx") "'x':[4],", "'scale':5e8", "'scale':6e8"},
        {mul, AS("xnnpack"), "'scale':2e-5", "'scale':1e-5"},
        {average, "", "", "'out_scale':2"},
        {average, AS("onnx"), "'scale':255", "'scale':256"},
        {average, AS("onnx") "'shape':[1,1,2,1],'x':[1,2],", "'scale':4e6", "'scale':5e6"},
        {average, AS("onnx") "'scale':1e-12,", "'shape':[1,1,2,1],'x':[1,2]", ""},
        {largest, "'zero_point':1,", "'out_zero_point':1", ""},
        {mean, "'x':[100],", "'scale':1e7", "'scale':1e8"},
        {mean, AS("xnnpack") "'x':[100],", "'scale':1e7", "'scale':1e8"},
        {mean, AS("onnx"), "", "'axes':[1]"},
        {mean, AS("onnx"), "'scale':255.99", "'scale':256"},
        {mean, AS("onnx"), "'scale':2.33e-10", "'scale':2.32e-10"},
        {softmax, "", "'beta':2", "'out_scale':0.004"},
        {softmax, AS("tflite-optimized"), "", "'out_zero_point':0"},
        {softmax, AS("onnx"), "'out_scale':0.004,'scale':1e-9", "'beta':2"},
        {logistic, "", "'scale':8", "'out_zero_point':0"},
        {logistic, AS("tflite-micro"), "'scale':7.9", "'scale':8"},
        {logistic, AS("onnx"), "'out_scale':1", "'out_scale':2"},
        {tanh_case, "", "", "'out_scale':0.00390625"},
        {quantize, "", "'x':[2e9]", "'x':[3e9]"},
        {quantize, "'scale':7,", "'x':[1e9]", "'x':[15032384512]"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        expect_domain(rows[i].base, rows[i].common, rows[i].inside, true);
        expect_domain(rows[i].base, rows[i].common, rows[i].outside, false);
    }
}

static bool holds_with_sum(const char *base, const char *changes, double sum) {
    test_case item = case_of(base, changes);
    ref_terms terms = ref_element_terms(&item.call, 0);
    terms.sum = sum;
    const bool holds = ref_element_in_domain(&item.call, &terms);
    case_free(&item);
    return holds;
}

/* Verifies: REF-3 */
static void a_sum_can_leave_the_domain(void **state) {
    (void)state;
    static const struct {
        const char *base, *changes;
        double inside, outside;
    } rows[] = {{softmax, "", 0x1p28 - 1, 0x1p28},
                {softmax, AS("tflite-arm"), 0x1p31 - 1, 0x1p31},
                {average, "", 0x1p31 - 2, 0x1p31 - 1},
                {mean, AS("xnnpack"), 1e9, 3e9},
                {mean, AS("onnx"), 1e9, 3e9}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        assert_true(holds_with_sum(rows[i].base, rows[i].changes, rows[i].inside));
        assert_false(holds_with_sum(rows[i].base, rows[i].changes, rows[i].outside));
    }
}

static void keep_accumulator(void *kept, const char *formula, const char *value) {
    if (strcmp(formula, "a = bias + sum(d * e)") == 0)
        message_set(kept, "%s", value);
}

/* Verifies: LAYER-1, REF-1 */
static void an_output_has_its_own_sum_and_steps(void **state) {
    (void)state;
    test_case item = case_of(conv, "'shape':[1,1,2,1],'x':[3,5],'zero_point':1,'w_shape':[2,1,2,1],"
                                   "'w':[1,2,3,4],'bias':[0,100],'padding':[0,0,0,1]");
    const ref_shape shape = ref_output_shape(&item.call);
    assert_memory_equal(&shape, (&(ref_shape){4, {1, 1, 2, 2}}), sizeof shape);
    const ref_terms terms = ref_element_terms(&item.call, 3);
    assert_true(terms.sum == 12 && terms.count == 1 && terms.bias == 100);
    message accumulator = {""};
    assert_true(ref_y(&item.call, &terms, &(ref_trace){keep_accumulator, &accumulator}) == 112);
    assert_string_equal(accumulator.text, "112");
    assert_int_equal(ref_length(&item.call, REF_PADDING), 4);
    ref_assign(&item.call, REF_PADDING, 0, 7);
    assert_true(ref_value(&item.call, REF_PADDING, 0) == 7 && item.call.padding.count == 4);
    assert_true(ref_default(&item.call, REF_STRIDE) == 1 &&
                ref_default(&item.call, REF_DILATION) == 1);
    case_free(&item);
}

/* Verifies: LAYER-5 */
static void any_output_of_softmax_can_be_had_alone(void **state) {
    (void)state;
    test_case item = case_of(softmax, "'shape':[2,2],'x':[9,9,1,0]");
    const ref_terms terms = ref_element_terms(&item.call, 3);
    assert_true(terms.max == 1 && terms.place == 1);
    assert_true(ref_y(&item.call, &terms, NULL) == 69 - 128); /* 256 / (1 + e) is 68.85 */
    case_free(&item);
}

/* Verifies: RULE-2 */
static void a_ratio_that_overflows_saturates(void **state) {
    (void)state;
    test_case item =
        case_of(mul, AS("tflite-legacy") "'scale':1e30,'w_scale':1e30,'shape':[3],'x':[-1,0,1]");
    ref_result result = result_of(&item.call);
    assert_memory_equal(result.y.data, ((int8_t[]){-128, 0, 127}), 3);
    result_free(&result);
    case_free(&item);
}

/* Verifies: REF-4 */
static void other_ops_have_as_many_outputs_as_inputs_or_none(void **state) {
    (void)state;
    assert_int_equal(ref_output_count(&(ref_call){REF_QUANTIZE, .shape = {1, {5}}}), 5);
    assert_int_equal(ref_output_count(&(ref_call){REF_MIN_MAX, .shape = {1, {5}}}), 0);
    assert_false(ref_is_per_tensor(&(ref_call){REF_QUANTIZE, .layout = REF_PER_AXIS}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_does_not_fit_is_refused_by_name),
        cmocka_unit_test(a_list_that_is_needed_cannot_be_empty),
        cmocka_unit_test(each_domain_has_an_inside_and_an_outside),
        cmocka_unit_test(a_sum_can_leave_the_domain),
        cmocka_unit_test(an_output_has_its_own_sum_and_steps),
        cmocka_unit_test(any_output_of_softmax_can_be_had_alone),
        cmocka_unit_test(a_ratio_that_overflows_saturates),
        cmocka_unit_test(other_ops_have_as_many_outputs_as_inputs_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

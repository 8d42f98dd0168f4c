/* Cases are written here with ' for ", to keep them readable. */
#include "case/json.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define QUANTIZE "{'op':'quantize','dialect':'onnx','in':'f32','out':'i8',"
#define ONE_VALUE QUANTIZE "'shape':[1],'scale':[1],"
#define REQUANTIZE "{'op':'requantize','dialect':'onnx','in':'i8','out':'i8','shape':[],"
#define CHANNELS(dialect)                                                                          \
    "{'op':'requantize','dialect':'" dialect "','in':'i32','out':'i8','shape':[2],'axis':0,"
#define WIDE                                                                                       \
    "{'op':'rescale','dialect':'tflite-16x8','in':'i64','out':'i16','shape':[2],'multiplier':[1]," \
    "'shift':[0],"
#define CHOOSE(dialect) "{'op':'choose_params','dialect':'" dialect "','out':'u8','min':0,'max':1,"
#define DEQUANTIZE(in)                                                                             \
    "{'op':'dequantize','dialect':'onnx','in':'" in "','out':'f32','shape':[1],'scale':[1],"

static message with_double_quotes(const char *text) {
    message copy;
    message_set(&copy, "%s", text);
    for (char *quote = copy.text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static bool read_case(const char *text, test_case *item, message *error) {
    const message json = with_double_quotes(text);
    return case_from_text(json.text, strlen(json.text), item, error);
}

static void expect_written_as(const char *text, const char *expected) {
    test_case item;
    message error;
    if (!read_case(text, &item, &error))
        fail_msg("%s", error.text);
    json_t *object = case_to_json(&item);
    char *written = json_dumps(object, JSON_COMPACT);
    const message wanted = with_double_quotes(expected);
    assert_string_equal(written, wanted.text);
    free(written);
    json_decref(object);
    case_free(&item);
}

static void test_a_written_case_spells_everything_out(void **state) {
    (void)state;
    expect_written_as(QUANTIZE "'shape':[2],'axis':-1,'scale':[0.1,2],'out_min':0,'x':[-0,'-inf']}",
                      QUANTIZE "'shape':[2],'axis':-1,'scale':[0.10000000149011612,2.0],"
                               "'zero_point':[0,0],'out_min':0,'out_max':127,'x':[-0.0,'-inf']}");
}

static void test_a_number_and_a_list_of_one_are_alike(void **state) {
    (void)state;
    expect_written_as(REQUANTIZE "'scale':1,'out_scale':[2],'out_zero_point':[3],'x':7}",
                      REQUANTIZE "'scale':[1.0],'zero_point':[0],'out_scale':2.0,"
                                 "'out_zero_point':3,'x':[7]}");
}

static void test_full_cases_are_written_as_they_were_read(void **state) {
    (void)state;
    static const char *const cases[] = {
        "{'op':'quantize','dialect':'onnx','in':'f64','out':'f8e5m2','shape':[1],'axis':0,"
        "'block':4,'saturate':false,'scale':[4.9406564584124654e-324],'zero_point':[0],'x':['nan'],"
        "'expect':{'y':['nan']},'note':'n','source':'s'}",
        "{'op':'rescale','dialect':'tflite','in':'i32','out':'u8','shape':[1,1],'layout':'OI',"
        "'multiplier':[5],'shift':[-2147483648],'zero_point':[-1],'out_zero_point':3,'x':[7]}",
        REQUANTIZE "'scale':[1.0],'zero_point':[0],'out_scale':2.0,'out_zero_point':0,'x':[7]}",
        "{'op':'dequantize','dialect':'one','in':'u8','out':'f32','shape':[0],'scale':[1.0],"
        "'zero_point':[0],'nudged_min':['-inf'],'nudged_max':[1.0],'x':[]}",
        QUANTIZE "'shape':[2],'scale':[1.0],'zero_point':[0],'x':['nan','nan:0xffa00001'],"
                 "'how':{'x_offset':3,'in_place':true,'splits':[1,0,65535],'rounding':2}}",
        "{'op':'dequantize','dialect':'onnx','in':'i2','out':'f32','shape':[1],'scale':[1.0],"
        "'zero_point':[0],'x':[-1],'how':{'spare_bits':37}}",
        "{'op':'split_multiplier','dialect':'tvm','real':0.5,'expect':{'multiplier':1,'shift':0}}",
        "{'op':'choose_params','dialect':'tflite','out':'i8','min':-0.0,'max':1.0,"
        "'expect':{'scale':0.10000000000000001,'zero_point':0}}",
        WIDE "'zero_point':[0],'out_zero_point':0,'x':['-9223372036854775807',5]}",
        "{'op':'min_max','in':'f32','shape':[1],'axis':0,'x':[1.0],"
        "'expect':{'min':[1.0],'max':[1.0]}}",
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
        expect_written_as(cases[i], cases[i]);
}

static void test_long_integers_are_floats_too(void **state) {
    (void)state;
    test_case item;
    message error;
    assert_true(read_case(ONE_VALUE "'x':[1267650600228229401496703205376]}", &item, &error));
    assert_true(ref_get(&item.call.x, 0) == 0x1p100);
    case_free(&item);
}

/* A line, and how its error starts. */
static const char *const bad[][2] = {
    {"{'op':", "not valid JSON"},
    {"{'op':'quantize','op':'rescale'}", "not valid JSON"},
    {"[]", "a case must be a JSON object"},
    {"{}", "op: missing"},
    {"{'op':3}", "op: must be a string"},
    {"{'op':'quantise'}", "op: \"quantise\" is not one of quantize, dequantize"},
    {"{'op':'quantize'}", "dialect: missing"},
    {"{'op':'split_multiplier','dialect':'onnx'}", "dialect: \"onnx\" is not one of tflite"},
    {"{'op':'quantize','dialect':'tvm','in':'float8'}", "in: \"float8\" is not one of f64"},
    {"{'op':'quantize','dialect':'tvm','in':'f32','out':'i4','shape':[]}", "in, out: tvm quantize"},
    {"{'op':'choose_params','dialect':'onnx','out':'i32'}", "out: onnx choose_params"},
    {"{'op':'choose_params','dialect':'onnx','out':'u8','min':0,'max':1e39}", "max:"},
    {"{'op':'min_max','in':'f16','shape':[]}", "in: min_max"},
    {"{'op':'min_max','in':'f32','shape':[0,1e15],'axis':1,'x':[]}", "shape: an empty"},
    {ONE_VALUE "'x':[1],'axes':0}", "axes: not a field"},
    {ONE_VALUE "'x':[1],'shift':[0]}", "shift: not a field of quantize"},
    {QUANTIZE "'x':[1]}", "shape: missing"},
    {QUANTIZE "'shape':1}", "shape: must be an array"},
    {QUANTIZE "'shape':[-1]}", "shape:"},
    {QUANTIZE "'shape':[1.5]}", "shape:"},
    {QUANTIZE "'shape':[1,1,1,1,1,1,1,1,1]}", "shape: the rank"},
    {QUANTIZE "'shape':[1e15,1e15]}", "shape: the element count"},
    {QUANTIZE "'shape':[1e15],'scale':[1],'x':[]}", "x: needs 1000000000000000 values"},
    {QUANTIZE "'shape':[1e15],'axis':0,'scale':[1]}", "scale: needs 1000000000000000 values"},
    {QUANTIZE "'shape':[2],'scale':[1,2]}", "scale: needs 1 value (there is no axis)"},
    {QUANTIZE "'shape':[3],'axis':0,'scale':[1,2,3],'zero_point':[0,0]}", "zero_point: needs"},
    {QUANTIZE "'shape':[1],'scale':[1e-50],'x':[1]}", "scale: must be finite"},
    {QUANTIZE "'shape':[3],'axis':0,'scale':[1,1e-50,0],'x':[1,2,3]}",
     "scale: must be finite in its type, and not 0; scale[1] is 0 in f32"},
    {QUANTIZE "'shape':[2],'axis':0,'scale':[1,1],'zero_point':[0,128],'x':[1,2]}",
     "zero_point: outside its type; zero_point[1] is 128"},
    {QUANTIZE "'shape':[1],'scale':['1']}", "scale[0]: must be a number"},
    {ONE_VALUE "'axis':0,'layout':'OI'}", "layout:"},
    {ONE_VALUE "'layout':'NHWC'}", "layout: \"NHWC\" is not one of OHWI, IHWC, OI"},
    {ONE_VALUE "'axis':4294967296}", "axis:"},
    {ONE_VALUE "'axis':null}", "axis:"},
    {ONE_VALUE "'axis':0,'block':-1}", "block:"},
    {ONE_VALUE "'saturate':0}", "saturate:"},
    {ONE_VALUE "'zero_point':[0.5]}", "zero_point[0]:"},
    {ONE_VALUE "'nudged_min':[0]}", "nudged_max: missing"},
    {ONE_VALUE "'scale_type':'i8'}", "scale_type: must be f32, f16, bf16 or e8m0"},
    {ONE_VALUE "'scale_type':'f17'}", "scale_type: \"f17\" is not one of"},
    {ONE_VALUE "'precision':'e8m0'}", "precision: must be f32, f16 or bf16"},
    {ONE_VALUE "'precision':32}", "precision:"},
    {ONE_VALUE "'symmetric':true}", "symmetric: not a field of quantize"},
    {ONE_VALUE "'bias':[1]}", "bias: not a field of quantize"},
    {ONE_VALUE "'x':[1],'how':{'x_row_padding':256}}", "how: x_row_padding"},
    {QUANTIZE "'shape':[],'scale_type':'e8m0','scale':3,'x':1}", "scale: an e8m0 must be"},
    {QUANTIZE "'shape':[],'scale_type':'f16','scale':1e5,'x':1}", "scale: must be finite"},
    {DEQUANTIZE("i8") "'precision':'f32'}", "precision: not a field of dequantize"},
    {CHANNELS("onnx") "'scale':1,'w_scale':[1,0],'out_scale':1,'x':[1,2]}",
     "w_scale: must be positive and finite in its type; w_scale[1] is 0"},
    {CHANNELS("onnx") "'scale':1,'w_scale':[1,1,1],'out_scale':1,'x':[1,2]}", "w_scale: needs"},
    {CHANNELS("onnx") "'scale':[1,2],'w_scale':[1,1],'out_scale':1,'x':[1,2]}", "scale:"},
    {CHANNELS("onnx") "'scale':[1,1],'bias':[1,2,3],'out_scale':1,'x':[1,2]}", "bias: needs"},
    {CHANNELS("onnx") "'scale':[1,1],'bias':[1,2147483648],'out_scale':1,'x':[1,2]}", "bias[1]:"},
    {CHANNELS("tvm-upward") "'scale':[1,1],'bias':1,'out_scale':1,'x':[1,2]}", "bias:"},
    {WIDE "'x':[1,'9223372036854775808']}", "x[1]:"},
    {WIDE "'zero_point':1,'x':[1,2]}", "zero_point: must be 0"},
    {CHOOSE("tflite") "'symmetric':true}", "symmetric:"},
    {CHOOSE("onnx") "'symmetric':1}", "symmetric:"},
    {CHOOSE("onnx-quantizer") "'out_min':1}", "out_min:"},
    {"{'op':'quantize','dialect':'round=odd'}", "dialect: round: \"odd\" is not one of even"},
    {"{'op':'quantize','dialect':'zero=fused'}", "dialect: zero=fused needs"},
    {ONE_VALUE "'x':['nan:0x3f800000']}", "x[0]:"},
    {ONE_VALUE "'x':['nan:0x17fc00000']}", "x[0]:"},
    {ONE_VALUE "'x':[1],'how':{'inplace':true}}", "how: inplace:"},
    {ONE_VALUE "'x':[1],'how':{'in_place':1}}", "how: in_place:"},
    {ONE_VALUE "'x':[1],'how':{'splits':[1,2,3,4]}}", "how: splits:"},
    {ONE_VALUE "'x':[[1]]}", "x[0]:"},
    {ONE_VALUE "'x':[1],'note':1}", "note:"},
    {ONE_VALUE "'x':[1],'expect':[1]}", "expect: a result must be"},
    {ONE_VALUE "'x':[1],'expect':{}}", "expect: y: missing"},
    {ONE_VALUE "'x':[1],'expect':{'y':[128]}}", "expect: y[0]: 128 is not a value of i8"},
    {ONE_VALUE "'x':[1],'expect':{'y':[1],'scale':1}}", "expect: scale: not a field"},
    {DEQUANTIZE("u4") "'x':[16]}", "x[0]: 16 is not a value of u4"},
    {DEQUANTIZE("i8") "'x':['nan']}", "x[0]:"},
    {DEQUANTIZE("f8e4m3fn") "'x':['inf']}", "x[0]:"},
    {DEQUANTIZE("f4e2m1") "'x':['nan']}", "x[0]:"},
    {"{'op':'dynamic_quantize','dialect':'one','in':'f32','out':'u8','shape':[],'x':['inf']}",
     "x:"},
};

/* Verifies: REFUSE-6, REFUSE-16, REFUSE-17, REFUSE-18, REFUSE-19 */
static void test_errors_start_with_the_field(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        test_case item;
        message error = {0};
        if (read_case(bad[i][0], &item, &error) || strstr(error.text, bad[i][1]) != error.text)
            fail_msg("%s gave \"%s\"", bad[i][0], error.text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_written_case_spells_everything_out),
        cmocka_unit_test(test_a_number_and_a_list_of_one_are_alike),
        cmocka_unit_test(test_full_cases_are_written_as_they_were_read),
        cmocka_unit_test(test_long_integers_are_floats_too),
        cmocka_unit_test(test_errors_start_with_the_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

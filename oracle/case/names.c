#include "case/names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* What NumPy, PyTorch, ONNX, TFLite and C call the same thing, as `simplify` leaves it. A name that
 * could mean two things, such as char or float8, is left out. */
static const char *const aliases[][2] = {
    {"f64", " float64 fp64 double binary64 "},
    {"f32", " float32 fp32 float single binary32 "},
    {"f16", " float16 fp16 half binary16 "},
    {"bf16", " bfloat16 "},
    {"e8m0", " float8e8m0 float8e8m0fnu f8e8m0 f8e8m0fnu e8m0fnu "},
    {"i64", " int64 s64 longlong "},
    {"i32", " int32 qint32 s32 qs32 int intc "},
    {"i16", " int16 qint16 s16 qs16 short "},
    {"u16", " uint16 quint16 qu16 ushort unsignedshort "},
    {"i8", " int8 qint8 s8 qs8 signedchar "},
    {"u8", " uint8 quint8 qu8 ubyte uchar unsignedchar "},
    {"i4", " int4 qint4 s4 "},
    {"u4", " uint4 quint4 quint4x2 "},
    {"i2", " int2 qint2 s2 "},
    {"u2", " uint2 quint2 quint2x4 "},
    {"f8e4m3fn", " float8e4m3fn fp8e4m3fn e4m3fn "},
    {"f8e4m3fnuz", " float8e4m3fnuz fp8e4m3fnuz e4m3fnuz "},
    {"f8e5m2", " float8e5m2 fp8e5m2 e5m2 "},
    {"f8e5m2fnuz", " float8e5m2fnuz fp8e5m2fnuz e5m2fnuz "},
    {"f4e2m1", " float4e2m1 float4e2m1fn float4e2m1fnx2 f4e2m1fn fp4e2m1 e2m1 "},
    {"pytorch", " torch "},
    {"tflite", " tensorflowlite tfl litert "},
    {"quantize", " quantizelinear quantizepertensor quantizeperchannel "},
    {"dequantize", " dequantizelinear "},
    {"dynamic_quantize", " dynamicquantizelinear quantizepertensordynamic "},
    {"rescale", " multiplybyquantizedmultiplier "},
    {"split_multiplier", " quantizemultiplier "},
    {"choose_params", " chooseqparams choosequantizationparams "},
    {"min_max", " aminmax "},
    {"fully_connected", " dense linear qlinearmatmul qgemm "},
    {"conv2d", " conv qlinearconv "},
    {"depthwise_conv2d", " depthwise depthwiseconv "},
    {"add", " qlinearadd "},
    {"mul", " qlinearmul "},
    {"average_pool2d", " averagepool avgpool avgpool2d qlinearaveragepool "},
    {"max_pool2d", " maxpool "},
    {"softmax", " qlinearsoftmax "},
    {"logistic", " sigmoid qlinearsigmoid "},
    {"mxfp4", " mxfp4e2m1 "},
    {"IHWC", " 1hwc 1hwo ihwo "},
};

/* The name in lower case, without separators, and between two spaces. It drops what qualifies a
 * name in a program, as in torch.int8, std::int8_t and kTfLiteInt8. */
static message simplify(const char *name) {
    for (const char *c = name; *c; c++)
        if ((*c == '.' || *c == ':') && isalpha((unsigned char)c[1]))
            name = c + 1;
    if (strncasecmp(name, "kTfLite", 7) == 0)
        name += 7;
    message simple = {" "};
    size_t length = 1;
    for (; *name && strcasecmp(name, "_t") != 0 && length + 2 < sizeof simple.text; name++)
        if (!strchr("-_ ", *name))
            simple.text[length++] = (char)tolower((unsigned char)*name);
    simple.text[length] = ' ';
    return simple;
}

static bool means(const char *typed, const char *name) {
    const message simple = simplify(typed);
    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++)
        if (strcmp(aliases[i][0], name) == 0 && strstr(aliases[i][1], simple.text))
            return true;
    return strcmp(simple.text, simplify(name).text) == 0;
}

int find_name(const char *field, const char *name, const char *const *names, int count,
              message *error) {
    for (int i = 0; i < count; i++)
        if (names[i] && means(name, names[i]))
            return i;
    message_set(error, "%s: \"%.60s\" is not one of", field, name);
    const char *separator = " ";
    for (int i = 0; i < count; i++) {
        if (names[i]) {
            message_set(error, "%s%s%s", error->text, separator, names[i]);
            separator = ", ";
        }
    }
    return -1;
}

bool op_from_name(const char *name, ref_op *out, message *error) {
    const char *names[REF_OP_COUNT];
    for (int i = 0; i < REF_OP_COUNT; i++)
        names[i] = ref_op_name(i);
    const int found = find_name("op", name, names, REF_OP_COUNT, error);
    if (found >= 0)
        *out = found;
    return found >= 0;
}

static bool read_step(const char *field, ref_op op, char *text, int choices[REF_STEP_COUNT],
                      bool given[REF_STEP_COUNT], message *error) {
    const char *names[16] = {0};
    char *value = text + strcspn(text, "=");
    if (*value)
        *value++ = '\0';
    for (ref_step which = 0; which < REF_STEP_COUNT; which++)
        names[which] = ref_step_of(op, which)->name;
    const int which = find_name(field, text, names, REF_STEP_COUNT, error);
    if (which < 0)
        return false;
    const ref_step_info *info = ref_step_of(op, which);
    if (given[which])
        return message_fail(error, "%s: %s is given twice", field, info->name);
    given[which] = true;
    for (int i = 0; i < info->choice_count; i++)
        names[i] = info->choices[i].name;
    message step;
    message_set(&step, "%s: %s", field, info->name);
    choices[which] = find_name(step.text, value, names, info->choice_count, error);
    return choices[which] >= 0;
}

static bool recipe_from_name(const char *field, ref_op op, const char *name,
                             const ref_variant **out, message *error) {
    if (ref_recipe_count(op) == 0)
        return message_fail(error, "%s: %s has no recipes", field, ref_op_name(op));
    int choices[REF_STEP_COUNT] = {0};
    bool given[REF_STEP_COUNT] = {0};
    message text;
    message_set(&text, "%s", name);
    char *rest = NULL;
    for (char *step = strtok_r(text.text, ",", &rest); step; step = strtok_r(NULL, ",", &rest))
        if (!read_step(field, op, step, choices, given, error))
            return false;
    *out = ref_recipe_with(op, choices);
    return *out || message_fail(error, "%s: zero=fused needs a scaling that multiplies", field);
}

bool dialect_from_name(const char *field, ref_op op, const char *name, const ref_variant **out,
                       message *error) {
    const ref_op_info *info = ref_op_of(op);
    if (!ref_has_dialects(op))
        return message_fail(error, "%s: %s has none", field, info->name);
    if (strchr(name, '='))
        return recipe_from_name(field, op, name, out, error);
    const char **names = allocate(info->variant_count, sizeof *names);
    for (size_t i = 0; i < info->variant_count; i++)
        names[i] = info->variants[i].dialect;
    const int found = find_name(field, name, names, (int)info->variant_count, error);
    free((void *)names);
    if (found >= 0)
        *out = &info->variants[found];
    return found >= 0;
}

bool runtime_from_name(const char *field, const char *name, const ref_runtime **out,
                       message *error) {
    const char *names[32] = {0};
    int count = 0;
    for (; ref_runtime_at(count); count++)
        names[count] = ref_runtime_at(count)->name;
    const int found = find_name(field, name, names, count, error);
    if (found >= 0)
        *out = ref_runtime_at(found);
    return found >= 0;
}

ref_field field_named(const char *name) {
    ref_field field = 0;
    while (field < REF_FIELD_COUNT && strcmp(ref_field_of(field)->name, name) != 0)
        field++;
    return field;
}

bool type_from_name(const char *field, const char *name, ref_type *out, message *error) {
    const char *names[REF_E8M0 + 1] = {0};
    for (int i = REF_FIRST_TYPE; i <= REF_E8M0; i++)
        names[i] = ref_type_of(i)->name;
    const int found = find_name(field, name, names, REF_E8M0 + 1, error);
    if (found >= 0)
        *out = found;
    return found >= 0;
}

bool format_from_name(const char *field, const char *name, ref_block_format *out, message *error) {
    const char *names[REF_FORMAT_COUNT] = {0};
    for (int i = REF_NO_FORMAT + 1; i < REF_FORMAT_COUNT; i++)
        names[i] = ref_block_format_of(i)->name;
    const int found = find_name(field, name, names, REF_FORMAT_COUNT, error);
    if (found >= 0)
        *out = found;
    return found >= 0;
}

static const char *const layouts[] = {[REF_OHWI] = "OHWI", [REF_IHWC] = "IHWC", [REF_OI] = "OI"};

bool layout_from_name(const char *name, ref_layout *out, message *error) {
    const int found = find_name("layout", name, layouts, sizeof layouts / sizeof layouts[0], error);
    if (found >= 0)
        *out = found;
    return found >= 0;
}

const char *layout_name(ref_layout layout) {
    return layouts[layout];
}

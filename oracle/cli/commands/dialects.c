#include "case/names.h"
#include "cli/cli.h"

static const char notation[] =
    "x input; s, z scale and zero point; so, zo those of the output; m multiplier; d = x - z.\n"
    "f32(), f64(), F(): round to that float type, ties to even. F is the op's own.\n"
    "rne(), rha(), rup(): round to an integer, with ties to even, away from zero, upward.\n"
    "L = max(shift, 0), R = max(-shift, 0). a = min(min, 0), b = max(max, 0). lo..hi: the type.\n"
    "All else is exact, and an integer result is then clamped. The domain is where the upstream\n"
    "promises a result. exactq has one everywhere.\n";

#define NORMAL "x is not NaN; s and 1/s are normal"
#define DEQUANTIZED "f32(f32(d) * s)"
#define TWO_ROUNDINGS "rha(rup(d * 2^L * m / 2^31) / 2^R) + zo"
#define ONE_ROUNDING "rup(d * m * 2^(shift - 31)) + zo"
#define FITS "d, the product and its sum with zo fit i32"
#define DOUBLE_DOMAIN "-31 <= shift <= 30; d * 2^L, " FITS
#define TVM_DOMAIN "-32 <= shift <= 31; " FITS
#define SPLIT "with real = q * 2^shift and 1/2 <= q < 1: m = rha(q * 2^31), where 2^31 carries"
#define SPLIT_BY(splitter) "rescale, with m and shift from " splitter "'s split of f64(s / so)"
#define TVM_V(F) ", v = " F "(" F "(" F "(" F "(x) - " F "(z)) * " F "(f64(s / so))) + " F "(zo))"
#define DYNAMIC                                                                                    \
    {"min_max, choose_params, then quantize with f32(s), or 1 if that is 0", "as those ops"}

static const struct description {
    const char *formula, *domain;
} descriptions[REF_OP_COUNT][REF_DIALECT_COUNT] = {
    [REF_QUANTIZE][REF_ONNX] = {"rne(F(x / s)) + z; to float8 or float4, F(x / s) rounded again",
                                "x is not NaN, unless to float8; s and 1/s are normal"},
    [REF_QUANTIZE][REF_PYTORCH] = {"f32(rne(f32(x * f32(1 / s))) + f32(z))", NORMAL},
    [REF_QUANTIZE][REF_XNNPACK] = {"rne(f32(x * f32(1 / s))) + z", NORMAL},
    [REF_QUANTIZE][REF_TFLITE] = {"rha(f32(x / s)) + z",
                                  "the rounded quotient and its sum with z fit i32"},
    [REF_QUANTIZE][REF_TVM] = {"F(rha(F(x / s)) + F(z))", NORMAL},
    [REF_QUANTIZE][REF_ONE] = {"with c = x held to the nudged limits and r = f32(1 / s): "
                               "u8 rha(f32(f32(c - nudged_min) * r)); i8, i16 rha(f32(c * r))",
                               "x is not NaN; r and the nudged limits are finite"},

    [REF_DEQUANTIZE][REF_ONNX] = {"F(" DEQUANTIZED ")", "z = 0 for i32"},
    [REF_DEQUANTIZE][REF_PYTORCH] = {DEQUANTIZED, "d fits i32"},
    [REF_DEQUANTIZE][REF_XNNPACK] = {DEQUANTIZED, "d fits i32; s is normal"},
    [REF_DEQUANTIZE][REF_TFLITE] = {DEQUANTIZED, "d fits i32"},
    [REF_DEQUANTIZE][REF_TVM] = {DEQUANTIZED, "d fits i32"},
    [REF_DEQUANTIZE][REF_ONE] = {"u8 f32(f32(x * s) + nudged_min); i8, i16 f32(x * s)",
                                 "the nudged limits are finite"},

    [REF_RESCALE][REF_TFLITE] = {TWO_ROUNDINGS, DOUBLE_DOMAIN},
    [REF_RESCALE][REF_TOSA_DOUBLE] = {TWO_ROUNDINGS, "-31 <= shift <= 29; "
                                                     "-2^(30 - shift) <= d < 2^(30 - shift)"},
    [REF_RESCALE][REF_NEON_DOUBLE] = {"rup(rup(d * 2^L * m / 2^31) / 2^R) + zo", DOUBLE_DOMAIN},
    [REF_RESCALE][REF_TFLITE_SINGLE] = {ONE_ROUNDING, "-31 <= shift <= 30; " FITS},
    [REF_RESCALE][REF_TVM_UPWARD] = {ONE_ROUNDING, TVM_DOMAIN},
    [REF_RESCALE][REF_TVM_NEAREST] = {"rha(d * m * 2^(shift - 31)) + zo", TVM_DOMAIN},

    [REF_REQUANTIZE][REF_TFLITE] = {SPLIT_BY("tflite"), "as rescale"},
    [REF_REQUANTIZE][REF_TFLITE_SINGLE] = {SPLIT_BY("tflite-single"), "as rescale"},
    [REF_REQUANTIZE][REF_NEON_DOUBLE] = {SPLIT_BY("tflite"), "as rescale"},
    [REF_REQUANTIZE][REF_TVM_UPWARD] = {SPLIT_BY("tvm"), "as rescale"},
    [REF_REQUANTIZE][REF_TVM_NEAREST] = {SPLIT_BY("tvm"), "as rescale"},
    [REF_REQUANTIZE][REF_TVM_UPWARD_F32] = {"floor(f32(v + 1/2))" TVM_V("f32"), "it fits i32"},
    [REF_REQUANTIZE][REF_TVM_NEAREST_F32] = {"rha(v)" TVM_V("f32"), "it fits i32"},
    [REF_REQUANTIZE][REF_TVM_UPWARD_F64] = {"floor(f64(v + 1/2))" TVM_V("f64"), "it fits i32"},
    [REF_REQUANTIZE][REF_TVM_NEAREST_F64] = {"rha(v)" TVM_V("f64"), "it fits i32"},
    [REF_REQUANTIZE][REF_ONNX] = {"rne(f32(f32(d) * f32(s / so))) + zo",
                                  "d fits i32; the ratio is normal"},
    [REF_REQUANTIZE][REF_XNNPACK_CVT] = {"rup(d * rne(256 * f32(s / so)) / 256) + zo",
                                         "2^-8 <= f32(s / so) <= 2^7; other ratios are refused"},

    [REF_SPLIT_MULTIPLIER][REF_TVM] = {SPLIT, "all"},
    [REF_SPLIT_MULTIPLIER][REF_TFLITE] = {"as tvm, but shift < -31 gives (0, 0)", "all"},
    [REF_SPLIT_MULTIPLIER][REF_TFLITE_SINGLE] = {"as tflite, but shift > 30 gives (2^31 - 1, 30)",
                                                 "all"},

    [REF_CHOOSE_PARAMS][REF_ONNX] = {"s = f32(f32(b - a) / 255), z = rne(f32(-a / s))", "s > 0"},
    [REF_CHOOSE_PARAMS][REF_TFLITE] = {"s = f64(f64(b - a) / (hi - lo)), z = rha(f64(lo - "
                                       "f64(a / s))) or rha(f64(hi - f64(b / s))), whichever "
                                       "has the smaller terms",
                                       "min <= 0 <= max"},
    [REF_CHOOSE_PARAMS][REF_PYTORCH] = {"s = f64(f64(b - a) / 255), but at least f32(6.1e-5), and "
                                        "0.1 if it has no f32 reciprocal; z = rne(-f64(a / s))",
                                        "all"},
    [REF_CHOOSE_PARAMS][REF_ONE] = {"u8 S = max(f64(f64(b - a) / 255), 1e-5), s = f32(S), "
                                    "z = rha(f64(-a / S)); i8, i16 s = f32(f64(max(-a, b) / hi)), "
                                    "for i8 at least 1e-5",
                                    "u8 max >= -min * 2^-40; i8, i16 min < max"},

    [REF_DYNAMIC_QUANTIZE][REF_ONNX] = DYNAMIC,
    [REF_DYNAMIC_QUANTIZE][REF_PYTORCH] = DYNAMIC,
    [REF_DYNAMIC_QUANTIZE][REF_TFLITE] = DYNAMIC,
    [REF_DYNAMIC_QUANTIZE][REF_ONE] = DYNAMIC,
};

static void describe(ref_op op, json_t *list, bool as_text) {
    if (as_text)
        printf("%s\n", ref_op_name(op));
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++) {
        if (!ref_has_dialect(op, dialect))
            continue;
        const struct description *text = &descriptions[op][dialect];
        json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:s}", "op", ref_op_name(op),
                                              "dialect", ref_dialect_name(dialect), "formula",
                                              text->formula, "domain", text->domain));
        if (as_text)
            printf("  %-17s%s\n  %-17sdomain: %s\n", ref_dialect_name(dialect), text->formula, "",
                   text->domain);
    }
    if (as_text)
        putchar('\n');
}

static int run(const invocation *given) {
    ref_op only = REF_OP_COUNT;
    message error;
    if (given->argument_count > 0 && !op_from_name(given->arguments[0], &only, &error))
        return cli_fail("%s", error.text);
    if (only == REF_MIN_MAX)
        return cli_fail("min_max has no dialects");
    json_t *list = json_array();
    for (ref_op op = 0; op < REF_OP_COUNT; op++)
        if (op != REF_MIN_MAX && (only == REF_OP_COUNT || only == op))
            describe(op, list, !given->json);
    if (given->json)
        json_write_line(stdout, json_pack("{s:O}", "dialects", list));
    else
        fputs(notation, stdout);
    json_decref(list);
    return EXIT_AGREE;
}

const command dialects_command = {
    .name = "dialects",
    .summary = "Show each op's dialects, with formula and domain",
    .arguments = "[OP]",
    .example = "exactq dialects requantize",
    .max_arguments = 1,
    .takes = TAKES_JSON,
    .run = run,
};

/* Feeds any bytes to the reader of case files. A bad line must get a message. A good one must be a
 * call that the reference accepts, and must come back the same after being written and read. */
#include "case/json.h"
#include "case/lines.h"
#include "engine/call_filter.h"
#include "engine/libfuzzer.h"

#include <stdlib.h>
#include <string.h>

static void require(bool condition, const char *complaint, const char *detail) {
    if (condition)
        return;
    fprintf(stderr, "\nFINDING: the case reader %s\n%s\n", complaint, detail);
    abort();
}

static char *text_of(const test_case *item) {
    json_t *object = case_to_json(item);
    char *text = json_dumps(object, JSON_COMPACT);
    json_decref(object);
    require(text != NULL, "gave a case that cannot be written", "");
    return text;
}

static void check_round_trip(const test_case *item) {
    char *text = text_of(item);
    require(!ref_refusal(&item->call), "accepted a call that the reference refuses", text);
    test_case again;
    message error;
    require(case_from_text(text, strlen(text), &again, &error), error.text, text);
    char *text_again = text_of(&again);
    require(strcmp(text, text_again) == 0, "changed a case that it had read before", text);
    case_free(&again);
    free(text_again);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *stream = fmemopen((void *)data, size, "r");
    if (!stream)
        return REJECT_INPUT;
    line_reader reader = lines_from_stream(stream, "input");
    line_status status = LINE_READ;
    while (status == LINE_READ || status == LINE_BAD) {
        test_case item = {0};
        message error = {""};
        status = lines_next_case(&reader, &item, &error);
        if (status == LINE_READ) {
            check_round_trip(&item);
            case_free(&item);
        } else if (status == LINE_BAD) {
            require(strncmp(error.text, "input:", 6) == 0, "did not name the line", error.text);
        }
    }
    lines_close(&reader);
    fclose(stream);
    return KEEP_INPUT;
}

/* A valid case with one member removed, or set to something of another size or type. */
static json_t *spoiled_case(rng *random) {
    static const char *const values[] = {"0",
                                         "-1",
                                         "1.5",
                                         "1e300",
                                         "4294967296",
                                         "9223372036854775807",
                                         "\"\"",
                                         "\"nan\"",
                                         "\"-inf\"",
                                         "\"OI\"",
                                         "\"f16\"",
                                         "[]",
                                         "[0]",
                                         "[1,2]",
                                         "[[1]]",
                                         "null",
                                         "true",
                                         "{}",
                                         "[0,4611686018427387904]",
                                         "[65536,65536,65536,65536]",
                                         "{\"y\":[1]}"};
    static const char *const keys[] = {
        "op",    "dialect",    "in",        "out",       "shape",      "x",      "scale",
        "axis",  "zero_point", "out_scale", "shift",     "multiplier", "layout", "out_zero_point",
        "block", "out_min",    "out_max",   "expect",    "saturate",   "real",   "nudged_min",
        "min",   "max",        "note",      "nudged_max"};
    call_filter calls = {support_everything(), false};
    calls.within.max_elements = 6;
    test_case item = {.has_expect = rng_percent(random, 50)};
    message error;
    require(call_filter_generate(random, &calls, &item.call, &error), "has no case", error.text);
    item.expect = result_allocate(&item.call);
    ref_evaluate(&item.call, &item.expect);
    json_t *object = case_to_json(&item);
    case_free(&item);
    const char *key = RNG_PICK(random, keys);
    if (rng_percent(random, 30))
        json_object_del(object, key);
    else if (rng_percent(random, 80))
        json_object_set_new(object, key,
                            json_loads(RNG_PICK(random, values), JSON_DECODE_ANY, NULL));
    return object;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    rng random = {seed};
    if (rng_percent(&random, 60))
        return LLVMFuzzerMutate(data, size, capacity);
    json_t *object = spoiled_case(&random);
    const size_t length = json_dumpb(object, (char *)data, capacity, JSON_COMPACT);
    json_decref(object);
    return length < capacity ? length : capacity;
}

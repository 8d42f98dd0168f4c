/* Feeds any bytes to the reader of case files. A bad line must get a message. A good one must be a
 * call that the reference accepts, and must come back the same after being written and read. */
#include "case/json.h"
#include "case/lines.h"
#include "engine/libfuzzer.h"
#include "engine/mutate.h"

#include <string.h>

static char *text_of(const test_case *item) {
    json_t *object = case_to_json(item);
    char *text = json_dumps(object, JSON_COMPACT);
    json_decref(object);
    REQUIRE(text, "the case reader gave a case that cannot be written");
    return text;
}

static void check_round_trip(const test_case *item) {
    char *text = text_of(item);
    REQUIRE(ref_accepts(&item->call), "the case reader accepted an invalid call\n%s", text);
    test_case again;
    message error;
    REQUIRE(case_from_text(text, strlen(text), &again, &error), "%s\n%s", error.text, text);
    char *text_again = text_of(&again);
    REQUIRE(strcmp(text, text_again) == 0, "the case reader changed its own case\n%s", text);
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
            REQUIRE(strncmp(error.text, "input:", 6) == 0, "no line is named in: %s", error.text);
        }
    }
    lines_close(&reader);
    fclose(stream);
    return KEEP_INPUT;
}

/* A valid case with one member removed, or set to something of another size or type. */
static json_t *spoiled_case(rng *random) {
    static const char odd_values[] =
        "[0, -1, 1.5, 1e300, 4294967296, 9223372036854775807, \"\", \"nan\", \"-inf\", \"OI\", "
        "\"f16\", "
        "[], [0], [1,2], [[1]], null, true, {}, [0,4611686018427387904], "
        "[65536,65536,65536,65536], {\"y\":[1]}]";
    const char *keys[REF_FIELD_COUNT + 4] = {[REF_FIELD_COUNT] = "op", "dialect", "expect", "note"};
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++)
        keys[field] = ref_field_of(field)->name;
    generator_options calls = {.within = support_everything()};
    calls.within.max_elements = 6;
    test_case item = {.has_expect = rng_percent(random, 50)};
    message error;
    REQUIRE(generate_any(random, calls, &item.call, &error), "%s", error.text);
    item.expect = result_of(&item.call);
    json_t *values = json_loads(odd_values, 0, NULL);
    json_t *object = case_to_json(&item);
    case_free(&item);
    const char *key = RNG_PICK(random, keys);
    if (rng_percent(random, 30))
        json_object_del(object, key);
    else if (rng_percent(random, 80))
        json_object_set(object, key,
                        json_array_get(values, rng_below(random, json_array_size(values))));
    json_decref(values);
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

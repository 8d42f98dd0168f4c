/* Feeds any bytes to the reader of .npy files. A bad file must get a message. A good one must give
 * the same elements whole as one by one. The first byte picks the type to read them as. */
#include "engine/libfuzzer.h"
#include "generate/rng.h"
#include "npy/npy.h"

#include <string.h>

/* False, with the cause, for a bad file. */
static bool read_both_ways(npy_reader *reader, ref_type type, message *error) {
    void *whole = allocate(ref_bytes(type, reader->count), 1);
    const bool is_good = npy_read(reader, type, whole, reader->count, error);
    REQUIRE(!is_good || npy_rewind(reader, error), "cannot rewind: %s", error->text);
    for (size_t i = 0; is_good && i < reader->count; i++) {
        uint64_t element = 0;
        REQUIRE(npy_read(reader, type, &element, 1, error) &&
                    ref_load_bits(type, &element, 0) == ref_load_bits(type, whole, i),
                "the .npy reader gave another answer the second time\n%s", error->text);
    }
    free(whole);
    return is_good;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *stream = size > 1 ? fmemopen((void *)(data + 1), size - 1, "r") : NULL;
    if (!stream)
        return REJECT_INPUT;
    npy_reader reader;
    message error = {""};
    bool is_good = npy_open_stream(&reader, stream, "input", &error);
    if (is_good) {
        ref_type type = REF_FIRST_TYPE + data[0] % (2 * (REF_TYPE_COUNT - REF_FIRST_TYPE));
        is_good = (type < REF_TYPE_COUNT || npy_type(&reader, &type, &error)) &&
                  read_both_ways(&reader, type, &error);
        npy_close(&reader);
    }
    REQUIRE(is_good || strncmp(error.text, "input", 5) == 0, "no file is named in: %s", error.text);
    fclose(stream);
    return KEEP_INPUT;
}

/* Returns the header's text, and gives the length of the data that it promises. */
static message invent_header(rng *random, size_t *bytes) {
    static const char *const dimensions[] = {"4294967296", "18446744073709551615", "-1", "2L"};
    const size_t size = (size_t)1 << rng_below(random, 4);
    const char order = RNG_PICK(random, "<<<>>|=");
    const char kind = RNG_PICK(random, "fffiiuuVbcO");
    message header;
    message_set(&header, "{'descr': '%c%c%zu', 'fortran_order': %s, 'shape': (", order, kind, size,
                rng_percent(random, 30) ? "True" : "False");
    *bytes = size;
    for (uint64_t rank = rng_any_length(random, REF_MAX_RANK + 1); rank > 0; rank--) {
        const size_t length = rng_below(random, *bytes < 200 ? 4 : 2);
        *bytes *= length;
        if (rng_percent(random, 3))
            message_set(&header, "%s%s, ", header.text, RNG_PICK(random, dimensions));
        else
            message_set(&header, "%s%zu, ", header.text, length);
    }
    message_set(&header, "%s), }\n", header.text);
    return header;
}

/* Byte mutations seldom keep the two lengths right, so some files are made whole. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    rng random = {seed};
    size_t data_bytes = 0;
    const message header = invent_header(&random, &data_bytes);
    const size_t length = strlen(header.text);
    const uint8_t version = (uint8_t)rng_between(&random, 1, 3);
    const uint8_t start[] = {
        (uint8_t)seed,          0x93, 'N', 'U', 'M', 'P', 'Y', version, 0, (uint8_t)length,
        (uint8_t)(length >> 8), 0,    0};
    const size_t start_bytes = version == 1 ? sizeof start - 2 : sizeof start;
    const size_t total = start_bytes + length + data_bytes;
    if (total > capacity || rng_percent(&random, 65))
        return LLVMFuzzerMutate(data, size, capacity);
    memcpy(data, start, start_bytes);
    memcpy(data + start_bytes, header.text, length);
    const unsigned density = rng_percent(&random, 50) ? 100 : 5;
    for (size_t i = total - data_bytes; i < total; i++)
        data[i] = rng_percent(&random, density) ? (uint8_t)rng_next(&random) : 0;
    return total;
}

/* Prints fuzzers' inputs as cases, one a line, with the reference's answers. */
#include "case/json.h"
#include "engine/input.h"

#include <errno.h>
#include <string.h>

static bool print_case(const char *path, message *error) {
    static uint8_t bytes[INPUT_MAX_BYTES];
    FILE *file = fopen(path, "rb");
    if (!file)
        return message_fail(error, "%s", strerror(errno));
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    test_case input;
    if (!input_decode(bytes, size, &input, error))
        return false;
    test_case item = {.call = input.call, .has_expect = true, .expect = result_of(&input.call)};
    const bool written = json_write_line(stdout, case_to_json(&item));
    case_free(&item);
    return written || message_fail(error, "cannot write the case");
}

int main(int argc, char **argv) {
    int status = argc < 2 ? 2 : 0;
    if (argc < 2 || strcmp(argv[1], "--help") == 0) {
        puts("Usage: exactq-fuzz-decode INPUT...\nPrints the op harnesses' inputs as JSON cases.");
        return status;
    }
    message error;
    for (int i = 1; i < argc; i++) {
        if (!print_case(argv[i], &error)) {
            fprintf(stderr, "%s: %s\n", argv[i], error.text);
            status = 2;
        }
    }
    return status;
}

/* Prints fuzzers' inputs as cases, one a line, with the reference's answers. */
#include "case/json.h"
#include "engine/input.h"

#include <errno.h>
#include <string.h>

static const char *print_case(const char *path) {
    static uint8_t bytes[INPUT_MAX_BYTES];
    FILE *file = fopen(path, "rb");
    if (!file)
        return strerror(errno);
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    fuzz_input input;
    if (!input_decode(bytes, size, &input)) {
        static message why;
        why = input_refusal(bytes, size);
        return why.text;
    }
    test_case item = {.call = input.call, .has_expect = true};
    item.expect = result_allocate(&item.call);
    ref_evaluate(&item.call, &item.expect);
    const bool written = json_write_line(stdout, case_to_json(&item));
    case_free(&item);
    return written ? NULL : "cannot write the case";
}

int main(int argc, char **argv) {
    if (argc < 2 || strcmp(argv[1], "--help") == 0) {
        puts("Usage: exactq-fuzz-decode INPUT...\nPrints the op harnesses' inputs as JSON cases.");
        return argc < 2 ? 2 : 0;
    }
    int status = 0;
    for (int i = 1; i < argc; i++) {
        const char *problem = print_case(argv[i]);
        if (problem) {
            fprintf(stderr, "%s: %s\n", argv[i], problem);
            status = 2;
        }
    }
    return status;
}

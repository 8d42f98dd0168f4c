#include "case/lines.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define CASE "{\"op\":\"split_multiplier\",\"dialect\":\"tvm\",\"real\":1}"

static line_reader reader_of(const char *bytes, size_t size) {
    line_reader reader = lines_from_stream(fmemopen((void *)bytes, size, "r"), "f");
    reader.owns_stream = true;
    return reader;
}

static void expect_line(line_reader *reader, size_t number, const char *text) {
    message error;
    assert_int_equal(lines_next(reader, &error), LINE_READ);
    assert_int_equal(reader->number, number);
    assert_int_equal(reader->length, strlen(text));
    assert_memory_equal(reader->text, text, reader->length);
}

static void expect_case(line_reader *reader, line_status status, const char *error_start) {
    test_case item;
    message error = {0};
    assert_int_equal(lines_next_case(reader, &item, &error), status);
    assert_ptr_equal(strstr(error.text, error_start), error.text);
    case_free(&item);
}

static void test_untidy_files_read_like_clean_ones(void **state) {
    (void)state;
    const char text[] = "\xef\xbb\xbfone\r\n\r\n \t\n\xef\xbb\xbftwo\r\rthree";
    line_reader reader = reader_of(text, sizeof text - 1);
    expect_line(&reader, 1, "one");
    expect_line(&reader, 4, "two");
    expect_line(&reader, 6, "three");
    expect_case(&reader, LINE_END, "");
    lines_close(&reader);
}

static void test_a_bad_line_is_named_and_reading_goes_on(void **state) {
    (void)state;
    const char text[] = "\n{}\n" CASE "\0hidden\n" CASE "\n";
    line_reader reader = reader_of(text, sizeof text - 1);
    expect_case(&reader, LINE_BAD, "f:2: op: missing");
    expect_case(&reader, LINE_BAD, "f:3: not valid JSON");
    expect_case(&reader, LINE_READ, "");
    lines_close(&reader);
}

static void test_objects_are_found_however_they_are_laid_out(void **state) {
    (void)state;
    const char text[] = "[{\"a\":\"}\\\"\"},\n {\n}]\n{}{ }\n{\"cut\":\n{}\n[\n{},";
    line_reader reader = reader_of(text, sizeof text - 1);
    expect_line(&reader, 1, "{\"a\":\"}\\\"\"}");
    expect_line(&reader, 2, "{\n}");
    expect_line(&reader, 4, "{}");
    expect_line(&reader, 4, "{ }");
    expect_case(&reader, LINE_BAD, "f:5: not valid JSON");
    expect_line(&reader, 6, "{}");
    expect_line(&reader, 8, "{}");
    expect_case(&reader, LINE_FAILED, "f:8: the file ends inside an array");
    lines_close(&reader);
}

static void test_utf16_is_named(void **state) {
    (void)state;
    line_reader reader = reader_of("\xff\xfe{\0}\0", 6);
    expect_case(&reader, LINE_FAILED, "f:1: the file is UTF-16");
    lines_close(&reader);
}

static void test_a_line_past_the_limit_is_refused_and_skipped(void **state) {
    (void)state;
    const size_t size = ((size_t)MAX_LINE_MIB << 20) + 100;
    char *zeros = allocate(size, 1);
    zeros[size - 2] = '\n';
    zeros[size - 1] = 'x';
    line_reader reader = reader_of(zeros, size);
    expect_case(&reader, LINE_BAD, "f:1: the line is longer than the limit of 64 MiB");
    expect_line(&reader, 2, "x");
    lines_close(&reader);
    free(zeros);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_untidy_files_read_like_clean_ones),
        cmocka_unit_test(test_a_bad_line_is_named_and_reading_goes_on),
        cmocka_unit_test(test_objects_are_found_however_they_are_laid_out),
        cmocka_unit_test(test_utf16_is_named),
        cmocka_unit_test(test_a_line_past_the_limit_is_refused_and_skipped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

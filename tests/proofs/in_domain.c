/* Prints a line for each case on standard input: 1 if it is in its dialect's domain, and else 0. */
#include "case/lines.h"

int main(void) {
    line_reader reader = lines_from_stream(stdin, "cases");
    test_case item;
    message error;
    while (lines_next_case(&reader, &item, &error) == LINE_READ) {
        printf("%d\n", ref_call_in_domain(&item.call));
        case_free(&item);
    }
    lines_close(&reader);
}

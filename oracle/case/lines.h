/* Files of JSON objects: one a line, indented, side by side, or in an array. A byte order mark,
 * CRLF or CR, and blank lines read like a clean file. */
#ifndef ORACLE_CASE_LINES_H
#define ORACLE_CASE_LINES_H

#include "case/case.h"

#include <stdio.h>

enum { MAX_LINE_MIB = 64 };

typedef struct line_reader {
    FILE *stream;
    bool owns_stream;
    const char *name;
    /* The writer may be waiting for an answer to each line. So an object goes on in the next line
     * only if its brace stood alone, as it does in indented JSON. */
    bool answers_each_line;
    size_t number;    /* of the line in which the last object began, from 1 */
    const char *text; /* that object, or else the rest of its line */
    size_t length;
    char *buffer; /* whole lines, each with a '\n' */
    size_t at, size, capacity, lines_read;
    bool after_cr, inside_long_line, inside_array;
} line_reader;

typedef enum line_status {
    LINE_READ,
    LINE_END,
    LINE_BAD,   /* this line is at fault, and reading can go on */
    LINE_FAILED /* the file cannot be read any further */
} line_status;

/* "-" is standard input. The reader keeps `path` or `name`, and closes only what it opened. */
bool lines_open(line_reader *reader, const char *path, message *error);
line_reader lines_from_stream(FILE *stream, const char *name);
void lines_close(line_reader *reader);

/* Errors start with "FILE:LINE: ". Neither waits for more than the last line of the object. */
line_status lines_next(line_reader *reader, message *error);
line_status lines_next_case(line_reader *reader, test_case *out, message *error);

#endif

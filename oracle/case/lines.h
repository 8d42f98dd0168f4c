/* Files with one case a line. A byte order mark, CRLF or CR, and blank lines read like a clean
 * file. */
#ifndef ORACLE_CASE_LINES_H
#define ORACLE_CASE_LINES_H

#include "case/case.h"

#include <stdio.h>

enum { MAX_LINE_MIB = 64 };

typedef struct line_reader {
    FILE *stream;
    bool owns_stream;
    const char *name;
    size_t number; /* of the last line, from 1 */
    char *text;    /* the last line, without its ending */
    size_t length;
    char *buffer;
    size_t capacity;
    bool after_cr, inside_long_line;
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

/* Errors start with "FILE:LINE: ". Neither waits for more input than the line. */
line_status lines_next(line_reader *reader, message *error);
line_status lines_next_case(line_reader *reader, test_case *out, message *error);

#endif

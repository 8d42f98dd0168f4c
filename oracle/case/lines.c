#include "case/lines.h"

#include "case/json.h"
#include "system/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SKIPPED_BYTES = 1 << 29 };

line_reader lines_from_stream(FILE *stream, const char *name) {
    return (line_reader){.stream = stream, .name = name};
}

bool lines_open(line_reader *reader, const char *path, message *error) {
    *reader = (line_reader){0};
    if (!input_declare(path, error))
        return false;
    if (strcmp(path, "-") == 0) {
        *reader = lines_from_stream(stdin, "<stdin>");
        return true;
    }
    *reader = lines_from_stream(fopen(path, "rbe"), path);
    reader->owns_stream = reader->stream != NULL;
    return reader->stream || message_fail(error, "%s: %s", path, strerror(errno));
}

void lines_close(line_reader *reader) {
    if (reader->owns_stream)
        (void)fclose(reader->stream);
    free(reader->buffer);
    *reader = (line_reader){0};
}

static void append(line_reader *reader, char byte) {
    if (reader->size == reader->capacity) {
        reader->capacity = reader->capacity * 2 + 4096;
        reader->buffer = realloc(reader->buffer, reader->capacity); // NOLINT(*-realloc-usage)
        if (!reader->buffer)
            out_of_memory();
    }
    reader->buffer[reader->size++] = byte;
}

/* Every kind of line ending comes out as one '\n', without waiting to see what follows a CR. */
static int next_byte(line_reader *reader) {
    int byte = getc_unlocked(reader->stream);
    if (byte == '\n' && reader->after_cr)
        byte = getc_unlocked(reader->stream);
    reader->after_cr = byte == '\r';
    return reader->after_cr ? '\n' : byte;
}

/* It gives up in the end, since the line may be endless. */
static bool skip_rest_of_line(line_reader *reader) {
    for (size_t i = 0; i < MAX_SKIPPED_BYTES; i++) {
        const int byte = next_byte(reader);
        if (byte == EOF || byte == '\n')
            return true;
    }
    return false;
}

static bool is_next(const line_reader *reader, size_t at, const char *bytes) {
    return reader->size - at >= strlen(bytes) &&
           memcmp(reader->buffer + at, bytes, strlen(bytes)) == 0;
}

/* Drops what lies before `at`, and adds a line. Not getline, which has no limit. */
static line_status add_line(line_reader *reader, message *error) {
    if (reader->inside_long_line && !skip_rest_of_line(reader)) {
        message_set(error, "%s:%zu: the line does not end", reader->name, reader->lines_read);
        return LINE_FAILED;
    }
    reader->inside_long_line = false;
    reader->size -= reader->at;
    if (reader->at)
        memmove(reader->buffer, reader->buffer + reader->at, reader->size);
    reader->at = 0;
    reader->lines_read++;
    const size_t start = reader->size;
    int byte = 0;
    while ((byte = next_byte(reader)) != EOF && byte != '\n' &&
           reader->size < (size_t)MAX_LINE_MIB << 20)
        append(reader, (char)byte);
    if (ferror(reader->stream)) {
        message_set(error, "%s: %s", reader->name, strerror(errno));
        return LINE_FAILED;
    }
    if (byte == EOF && reader->size == start)
        return LINE_END;
    if ((byte != EOF && byte != '\n') || reader->size > (size_t)MAX_LINE_MIB << 20) {
        message_set(error, "%s:%zu: the %s is longer than the limit of %d MiB", reader->name,
                    reader->lines_read, start ? "case" : "line", MAX_LINE_MIB);
        reader->inside_long_line = byte != '\n';
        reader->size = 0;
        return start ? LINE_FAILED : LINE_BAD;
    }
    append(reader, '\n');
    if (is_next(reader, start, "\xff\xfe") || is_next(reader, start, "\xfe\xff")) {
        message_set(error, "%s:%zu: the file is UTF-16; save it as UTF-8", reader->name,
                    reader->lines_read);
        return LINE_FAILED;
    }
    return LINE_READ;
}

/* The next byte that is not a blank. Every line in the buffer has its '\n' to stop at. */
static char peek(const line_reader *reader, size_t at) {
    while (reader->buffer[at] == ' ' || reader->buffer[at] == '\t')
        at++;
    return reader->buffer[at];
}

static bool is_one_of(char byte, const char *set) {
    return byte != '\0' && strchr(set, byte);
}

/* Passes over what may lie between objects. Joined files can have a byte order mark anywhere. */
static line_status skip_between(line_reader *reader, message *error) {
    for (;; reader->at++) {
        const line_status status = reader->at < reader->size ? LINE_READ : add_line(reader, error);
        if (status != LINE_READ)
            return status;
        const char byte = reader->buffer[reader->at];
        if (is_next(reader, reader->at, "\xef\xbb\xbf"))
            reader->at += 2;
        else if (reader->inside_array
                     ? byte == ']'
                     : byte == '[' && is_one_of(peek(reader, reader->at + 1), "{\n"))
            reader->inside_array = !reader->inside_array;
        else if (!is_one_of(byte, reader->inside_array ? " \t\n," : " \t\n"))
            return LINE_READ;
    }
}

/* Sets `length` to that of the object at `at`. One that is cut short ends before the next line that
 * starts with a brace, so that it does not take the cases after it along. */
static line_status measure_object(line_reader *reader, message *error) {
    json_scanner state = {0};
    for (reader->length = 0;;) {
        const char byte = reader->buffer[reader->at + reader->length++];
        const bool is_cut = reader->number == reader->lines_read &&
                            (state.in_string || (reader->answers_each_line && state.has_string &&
                                                 !reader->inside_array));
        json_scan(&state, byte);
        if (state.depth == 0 || (byte == '\n' && is_cut))
            return LINE_READ;
        const line_status status = byte == '\n' ? add_line(reader, error) : LINE_READ;
        if (status != LINE_READ)
            return status == LINE_END ? LINE_READ : status;
        if (byte == '\n' && reader->buffer[reader->length] == '{')
            return LINE_READ;
    }
}

line_status lines_next(line_reader *reader, message *error) {
    line_status status = skip_between(reader, error);
    if (status == LINE_END && reader->inside_array) {
        message_set(error, "%s:%zu: the file ends inside an array", reader->name,
                    reader->lines_read - 1);
        return LINE_FAILED;
    }
    reader->number = reader->lines_read;
    reader->length = 0;
    if (status == LINE_READ && reader->buffer[reader->at] == '{')
        status = measure_object(reader, error);
    if (status != LINE_READ)
        return status;
    /* Whatever else stands in the line goes to the parser, which will say what is wrong with it. */
    const size_t end = reader->at + reader->length;
    if (reader->length == 0 ||
        (end < reader->size &&
         !is_one_of(peek(reader, end), reader->inside_array ? "{\n,]" : "{\n")))
        reader->length = reader->size - 1 - reader->at;
    reader->text = reader->buffer + reader->at;
    reader->at += reader->length;
    return LINE_READ;
}

line_status lines_next_case(line_reader *reader, test_case *out, message *error) {
    *out = (test_case){0};
    const line_status status = lines_next(reader, error);
    if (status != LINE_READ || case_from_text(reader->text, reader->length, out, error))
        return status;
    message_set(error, "%s:%zu: %s", reader->name, reader->number, error->text);
    return LINE_BAD;
}

#include "case/lines.h"

#include "case/json.h"
#include "files/files.h"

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
    if (reader->length == reader->capacity) {
        reader->capacity = reader->capacity * 2 + 4096;
        char *larger = allocate(reader->capacity, 1);
        if (reader->buffer)
            memcpy(larger, reader->buffer, reader->length);
        free(reader->buffer);
        reader->buffer = larger;
    }
    reader->buffer[reader->length++] = byte;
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

/* Not getline, which has no limit. */
static line_status read_raw_line(line_reader *reader, message *error) {
    if (reader->inside_long_line && !skip_rest_of_line(reader)) {
        message_set(error, "%s:%zu: the line does not end", reader->name, reader->number);
        return LINE_FAILED;
    }
    reader->inside_long_line = false;
    reader->length = 0;
    reader->number++;
    int byte = 0;
    while ((byte = next_byte(reader)) != EOF && byte != '\n') {
        if (reader->length == (size_t)MAX_LINE_MIB << 20) {
            message_set(error, "%s:%zu: the line is longer than the limit of %d MiB", reader->name,
                        reader->number, MAX_LINE_MIB);
            reader->inside_long_line = true;
            return LINE_BAD;
        }
        append(reader, (char)byte);
    }
    if (ferror(reader->stream)) {
        message_set(error, "%s: %s", reader->name, strerror(errno));
        return LINE_FAILED;
    }
    if (byte == EOF && reader->length == 0)
        return LINE_END;
    append(reader, '\0');
    reader->length--;
    reader->text = reader->buffer;
    return LINE_READ;
}

static bool starts_with(const line_reader *reader, const char *prefix) {
    return strncmp(reader->text, prefix, strlen(prefix)) == 0;
}

/* On any line, since files get joined with cat. */
static void skip_byte_order_mark(line_reader *reader) {
    if (starts_with(reader, "\xef\xbb\xbf")) {
        reader->text += 3;
        reader->length -= 3;
    }
}

line_status lines_next(line_reader *reader, message *error) {
    line_status status = LINE_END;
    while ((status = read_raw_line(reader, error)) == LINE_READ) {
        if (starts_with(reader, "\xff\xfe") || starts_with(reader, "\xfe\xff")) {
            message_set(error, "%s:%zu: the file is UTF-16; save it as UTF-8", reader->name,
                        reader->number);
            return LINE_FAILED;
        }
        skip_byte_order_mark(reader);
        if (strspn(reader->text, " \t") < reader->length)
            break;
    }
    return status;
}

line_status lines_next_case(line_reader *reader, test_case *out, message *error) {
    *out = (test_case){0};
    const line_status status = lines_next(reader, error);
    if (status != LINE_READ || case_from_text(reader->text, reader->length, out, error))
        return status;
    message_set(error, "%s:%zu: %s", reader->name, reader->number, error->text);
    return LINE_BAD;
}

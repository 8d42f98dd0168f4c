#include "case/lines.h"

#include "case/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

line_reader lines_from_stream(FILE *stream, const char *name) {
    return (line_reader){.stream = stream, .name = name};
}

bool lines_open(line_reader *reader, const char *path, message *error) {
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

/* Not getline, which has no limit. Past the limit reading stops, as the line may never end. */
static line_status read_raw_line(line_reader *reader, message *error) {
    reader->length = 0;
    reader->number++;
    int byte = 0;
    while ((byte = getc_unlocked(reader->stream)) != EOF && byte != '\n') {
        if (reader->length == (size_t)MAX_LINE_MIB << 20) {
            message_set(error, "%s:%zu: the line is longer than the limit of %d MiB", reader->name,
                        reader->number, MAX_LINE_MIB);
            return LINE_FAILED;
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

static void trim(line_reader *reader) {
    /* On any line, since files get joined with cat. */
    if (starts_with(reader, "\xef\xbb\xbf")) {
        reader->text += 3;
        reader->length -= 3;
    }
    while (reader->length > 0 && reader->text[reader->length - 1] == '\r')
        reader->text[--reader->length] = '\0';
}

line_status lines_next(line_reader *reader, message *error) {
    line_status status = LINE_END;
    while ((status = read_raw_line(reader, error)) == LINE_READ) {
        if (starts_with(reader, "\xff\xfe") || starts_with(reader, "\xfe\xff")) {
            message_set(error, "%s:%zu: the file is UTF-16; save it as UTF-8", reader->name,
                        reader->number);
            return LINE_FAILED;
        }
        trim(reader);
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

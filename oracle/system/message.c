#include "system/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void message_set(message *out, const char *format, ...) {
    message fresh; /* so that the old text can be one of the arguments */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fresh.text, sizeof fresh.text, format, arguments);
    va_end(arguments);
    *out = fresh;
}

void out_of_memory(void) {
    (void)fputs("exactq: out of memory\n", stderr);
    exit(2);
}

void *allocate(size_t count, size_t size) {
    void *memory = count > 0 && size > 0 ? calloc(count, size) : calloc(1, 1);
    if (!memory)
        out_of_memory();
    return memory;
}

char *copy_text(const char *text) {
    const size_t bytes = strlen(text) + 1;
    return memcpy(allocate(bytes, 1), text, bytes);
}

char *format_text(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory();
    return text;
}

FILE *open_text(char **text, size_t *length) {
    FILE *out = open_memstream(text, length);
    if (!out)
        out_of_memory();
    return out;
}

void close_text(FILE *out) {
    if (ferror(out) || fclose(out) != 0)
        out_of_memory();
}

double seconds_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + ((double)time.tv_nsec / 1e9);
}

/* Messages for people, and the few helpers that every part of the oracle needs. Running out of
 * memory exits with 2. */
#ifndef ORACLE_SYSTEM_MESSAGE_H
#define ORACLE_SYSTEM_MESSAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef struct message {
    char text[1024];
} message;

void message_set(message *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* message_set, for `return message_fail(...)`. */
#define message_fail(...) (message_set(__VA_ARGS__), false)

_Noreturn void out_of_memory(void);

/* Zeroed memory; never NULL. */
void *allocate(size_t count, size_t size);
char *copy_text(const char *text);
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A stream that writes a text of any length. After close_text, the caller frees `*text`. */
FILE *open_text(char **text, size_t *length);
void close_text(FILE *out);

double seconds_now(void); /* on a clock that never goes back */

#endif

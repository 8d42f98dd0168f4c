/* Command lines, and running other programs to their end. */
#ifndef ORACLE_SYSTEM_PROGRAMS_H
#define ORACLE_SYSTEM_PROGRAMS_H

#include "system/message.h"

/* A list that owns its strings. All zeros is an empty one. Otherwise `items` ends with NULL. */
typedef struct word_list {
    size_t count;
    char **items;
} word_list;

/* Each adds at the end. The first returns the new word. */
const char *words_add(word_list *list, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void words_split(word_list *list, const char *text); /* at spaces, with no quoting */
void words_extend(word_list *list, const word_list *more);
void words_free(word_list *list);

void print_shell_word(FILE *out, const char *word);

/* The words as a shell would need them typed. The caller frees it. */
char *words_quote(const word_list *list);

/* The file that a shell would run for this name, or NULL. The caller frees it. */
char *program_find(const char *name);

typedef struct program_run {
    word_list command; /* an empty one is passed over, and succeeds */
    bool succeeded;
    char *output; /* standard output and error together; never NULL after the run */
} program_run;

/* Runs as many at a time as this process has cores. True if all succeeded. */
bool programs_run(program_run *runs, size_t count);
void program_run_free(program_run *run);

size_t core_count(void); /* a batch system grants only some of the machine's */

#endif

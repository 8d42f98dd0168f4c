/* Keeps a case in a file, and says how to run it again. */
#ifndef ORACLE_CHECK_SAVE_H
#define ORACLE_CHECK_SAVE_H

#include "case/json.h"

#include <limits.h>

typedef struct saved_case {
    char path[PATH_MAX];
} saved_case;

/* Adds `item` to the file `path`. If that is NULL, it writes exactq-OP-HASH.jsonl in the current
 * folder, so that no other finding is overwritten. */
bool save_case(const json_t *item, const char *path, saved_case *saved, message *error);

/* Prints `exactq replay PATH FLAG VALUE` and a newline, quoted for a shell. */
void print_replay_command(FILE *out, const saved_case *saved, const char *flag, const char *value);

#endif

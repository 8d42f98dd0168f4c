/* The files that this process reads and writes. No output may be an input or another output, by
 * any name or link, and the outputs are replaced all together or not at all. */
#ifndef ORACLE_SYSTEM_FILES_H
#define ORACLE_SYSTEM_FILES_H

#include "system/message.h"

#include <stdio.h>

/* The path "-" is standard input. Fails if the file is an output, standard output included. The
 * readers of .npy and case files declare what they open, and the command line declares its own. */
bool input_declare(const char *path, message *error);

/* Fails if the file is an input or another output, or cannot be written. Call it before the work,
 * also for a file that the caller appends to. A NULL path declares nothing. */
bool output_declare(const char *flag, const char *path, message *error);

/* Opens the new contents of a declared path, or gives NULL. The caller does not close the stream.
 * A device, a pipe or a descriptor such as /dev/stdout is written at once. Any other file keeps its
 * old contents until outputs_commit, and nothing is left of the new after an exit or a signal. */
FILE *output_open(const char *path, message *error);

/* Adds whole lines to a file, which may be new, or lack its last newline. */
bool file_append(const char *path, const char *lines, message *error);

/* Whether a declared path is the file or pipe that standard output goes to. */
bool output_is_stdout(const char *path);

/* Closes the open outputs, and puts all of them in place, or none. */
bool outputs_commit(message *error);

/* Makes a folder and those above it, as `mkdir -p` does. On failure, errno has the cause. */
bool make_folders(const char *path);

#endif

/* Folders and whole files. */
#ifndef CORE_FOLDER_H
#define CORE_FOLDER_H

#include "shoal_error.h"

/* `name` under SHOAL_HOME, which defaults to "shoal" in the XDG state folder. Free it with g_free. */
char *folder_home_path(const char *name);

/* Makes the folder and its parents, and checks that it can be written to. */
bool folder_make(const char *path, int mode, struct shoal_error *error);

/* Removes a folder with all that is in it, and follows no link. An absent folder is no error. */
bool folder_remove(const char *path, struct shoal_error *error);

/* Writes aside, syncs and renames: the file appears whole or not at all. */
bool file_replace(const char *path, const void *data, size_t size, int mode, struct shoal_error *error);

/* A small text file, whole. Free it with g_free. */
char *file_read(const char *path, struct shoal_error *error);

#endif

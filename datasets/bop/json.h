/* What BOP's JSON files are read with. Only the first's messages name the file. */
#pragma once

#include "core/error.h"

#include <cJSON.h>

/* Free it with cJSON_Delete. It refuses a file whose top is not of this type: cJSON_Object or cJSON_Array. */
cJSON *cairn_json_read(const char *path, int type, cairn_error *error);

/* A list of exactly `count` finite numbers. `name` is for the message. */
bool cairn_json_list(const cJSON *list, const char *name, int count, double *values, cairn_error *error);

/* Members of an object. */
bool cairn_json_numbers(const cJSON *object, const char *key, int count, double *values, cairn_error *error);
bool cairn_json_number(const cJSON *object, const char *key, double *value, cairn_error *error);
bool cairn_json_whole(const cJSON *object, const char *key, int *value, cairn_error *error); /* not negative */

/* A key or a name that is a whole number, such as "000012"; -1 for any other. */
int cairn_number_in_name(const char *name);

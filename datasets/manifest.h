/* A CSV file with a row for each sample and a column for each of its files, whatever the task. */
#pragma once

#include "datasets/listing.h"

/* Lists the samples of the file at the config's `path`. `columns` names the inputs and then the truth, and ends with
 * NULL. Paths start at the file's folder. A column `split`, of train or val, divides the rows; others are ignored. */
bool cairn_manifest_list(cairn_listing *listing, const char *const *columns, cairn_error *error);

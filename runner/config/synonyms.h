/* What other Hydra training scripts call Cairn's settings. A command that is brought over from one is refused, and the
 * message says what to type instead. */
#pragma once

#include "core/error.h"

/* `name` is a full key, a choice as GROUP/OPTION, a flag, or "run COMMAND". False, with no advice added, if it is
 * no such name. */
bool cairn_advise_synonym(const char *name, cairn_error *error);

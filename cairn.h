/* All that a plug-in needs, and all of Cairn's C that later releases keep: code that uses it goes on compiling and
 * working. Structs may gain members at their end. Members marked as Cairn's own are no part of that
 * promise. `run new` writes a plug-in to start from. */
#pragma once

#include "cairn/arena.h"
#include "cairn/array.h"
#include "cairn/dataset.h"
#include "cairn/dtype.h"
#include "cairn/error.h"
#include "cairn/files.h"
#include "cairn/layers.h"
#include "cairn/model.h"
#include "cairn/ops.h"
#include "cairn/optimizer.h"
#include "cairn/options.h"
#include "cairn/plugin.h"
#include "cairn/random.h"
#include "cairn/scheduler.h"
#include "cairn/task.h"

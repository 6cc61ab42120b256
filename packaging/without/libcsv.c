#include "formats/csv.h"

bool cairn_csv_read(const char *path, const char *column, cairn_arena *arena, cairn_csv_rows *rows,
                    cairn_error *error) {
    return cairn_refuse(error,
                        "cannot read %s, since this Cairn was built without libcsv\n"
                        "  install libcsv, take it out of CAIRN_WITHOUT and build again",
                        path);
}

#include "datasets/matching/sift.h"

bool cairn_sift_find(const cairn_grey *image, int limit, cairn_arena *arena, cairn_keypoints *found,
                     cairn_error *error) {
    return cairn_refuse(error, "this Cairn was built without VLFeat, so it has no SIFT\n"
                               "  use SuperPoint; or install VLFeat, take it out of CAIRN_WITHOUT and build again");
}

/* Number formats. */
#pragma once

/* Files and batches hold only the first three. */
typedef enum { CAIRN_F32, CAIRN_U8, CAIRN_I32, CAIRN_BF16, CAIRN_F16 } cairn_dtype;

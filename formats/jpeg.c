#include "formats/decode.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

typedef struct {
    struct jpeg_error_mgr manager; /* first, so that libjpeg's pointer to it leads here */
    jmp_buf escape;
    cairn_error *error;
} guard;

static void on_error(j_common_ptr jpeg) {
    guard *self = (guard *)jpeg->err;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    cairn_fail(self->error, "damaged or unsupported JPEG: %s", message);
    longjmp(self->escape, 1);
}

/* libjpeg only warns of a truncated or corrupt file, and fills in grey. The warnings let through are those about
 * the sloppy headers and padding that cameras write. */
static void on_message(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL)
        on_error(jpeg);
}

static bool read_guarded(j_decompress_ptr jpeg, cairn_bytes bytes, cairn_arena *arena, cairn_array *image) {
    guard *self = (guard *)jpeg->err;
    if (setjmp(self->escape))
        return false;
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, (const unsigned char *)bytes.data, bytes.size);
    jpeg_read_header(jpeg, TRUE);
    cairn_shape shape = CAIRN_SHAPE(jpeg->image_height, jpeg->image_width, 3);
    if (!cairn_check_pixels(shape, self->error) || !cairn_allocate_array(CAIRN_U8, shape, arena, image, self->error))
        return false;
    jpeg->out_color_space = JCS_RGB;
    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row = (JSAMPROW)image->data + (size_t)jpeg->output_scanline * jpeg->output_width * 3;
        jpeg_read_scanlines(jpeg, &row, 1);
    }
    return jpeg_finish_decompress(jpeg);
}

bool cairn_decode_jpeg(cairn_bytes bytes, cairn_arena *arena, cairn_array *array, cairn_error *error) {
    guard self = {.error = error};
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&self.manager)};
    self.manager.error_exit = on_error;
    self.manager.emit_message = on_message;
    bool ok = read_guarded(&jpeg, bytes, arena, array);
    jpeg_destroy_decompress(&jpeg);
    return ok;
}

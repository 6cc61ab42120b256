#include "formats/decode.h"

#include "formats/exif.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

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

/* Four inks are stored inverted, as Adobe's programs began to: 255 is no ink. No colour profile is applied. */
static void inks_to_rgb(const JSAMPLE *inks, size_t width, uint8_t *rgb) {
    for (size_t x = 0; x < width; x++, inks += 4)
        for (int channel = 0; channel < 3; channel++)
            *rgb++ = (uint8_t)((inks[channel] * inks[3] + 127) / 255);
}

static void read_rows(j_decompress_ptr jpeg, uint8_t *rgb) {
    size_t width = jpeg->image_width;
    bool inked = jpeg->num_components == 4;
    JSAMPROW inks = inked ? jpeg->mem->alloc_large((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * width) : NULL;
    jpeg->out_color_space = inked ? JCS_CMYK : JCS_RGB;
    jpeg_start_decompress(jpeg);
    for (; jpeg->output_scanline < jpeg->output_height; rgb += 3 * width) {
        jpeg_read_scanlines(jpeg, inks ? &inks : &rgb, 1);
        if (inks)
            inks_to_rgb(inks, width, rgb);
    }
}

static bool orient(j_decompress_ptr jpeg, cairn_array *image, cairn_error *error) {
    const size_t tag = sizeof CAIRN_EXIF_TAG;
    for (jpeg_saved_marker_ptr segment = jpeg->marker_list; segment; segment = segment->next)
        if (segment->data_length > tag && !memcmp(segment->data, CAIRN_EXIF_TAG, tag))
            return cairn_exif_orient(segment->data + tag, segment->data_length - tag, image, error);
    return true;
}

static bool read_guarded(j_decompress_ptr jpeg, cairn_bytes bytes, cairn_arena *arena, cairn_array *image) {
    guard *self = (guard *)jpeg->err;
    if (setjmp(self->escape))
        return false;
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, (const unsigned char *)bytes.data, bytes.size);
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(jpeg, TRUE);
    cairn_shape shape = CAIRN_SHAPE(jpeg->image_height, jpeg->image_width, 3);
    if (!cairn_check_pixels(shape, self->error) || !cairn_allocate_array(CAIRN_U8, shape, arena, image, self->error))
        return false;
    read_rows(jpeg, image->data);
    return orient(jpeg, image, self->error) && jpeg_finish_decompress(jpeg);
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

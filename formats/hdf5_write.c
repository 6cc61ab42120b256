#include "formats/hdf5_call.h"

#include <assert.h>

hid_t cairn_hdf5_type(cairn_dtype dtype) {
    if (dtype == CAIRN_I32)
        return H5T_NATIVE_INT32;
    return dtype == CAIRN_F32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_UINT8;
}

static hid_t with_parents(void) {
    hid_t link = cairn_hdf5_hold(H5Pcreate(H5P_LINK_CREATE));
    H5Pset_create_intermediate_group(link, 1);
    return link;
}

/* Without timestamps, equal contents give equal files. */
static hid_t timeless_layout(void) {
    hid_t layout = cairn_hdf5_hold(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_obj_track_times(layout, false);
    return layout;
}

static hid_t create_dataset(const cairn_hdf5 *file, const char *object, hid_t type, hid_t space, hid_t layout) {
    assert(file->draft);
    return cairn_hdf5_hold(H5Dcreate2(file->id, object, type, space, with_parents(), layout, H5P_DEFAULT));
}

/* Ends the running call. */
static bool write_whole(const cairn_hdf5 *file, const char *object, hid_t type, cairn_shape shape, const void *data,
                        cairn_error *error) {
    hid_t dataset = create_dataset(file, object, type, cairn_hdf5_space(shape), timeless_layout());
    bool ok = H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) >= 0;
    return cairn_hdf5_leave(ok, file, "write", object, error);
}

bool cairn_hdf5_write(cairn_hdf5 *file, const char *object, const cairn_array *array, cairn_error *error) {
    cairn_hdf5_enter();
    return write_whole(file, object, cairn_hdf5_type(array->dtype), array->shape, array->data, error);
}

bool cairn_hdf5_write_int(cairn_hdf5 *file, const char *object, int64_t value, cairn_error *error) {
    cairn_hdf5_enter();
    return write_whole(file, object, H5T_NATIVE_INT64, (cairn_shape){0}, &value, error);
}

bool cairn_hdf5_write_ints(cairn_hdf5 *file, const char *object, const int64_t *values, int64_t count,
                           cairn_error *error) {
    cairn_hdf5_enter();
    return write_whole(file, object, H5T_NATIVE_INT64, CAIRN_SHAPE(count), values, error);
}

bool cairn_hdf5_write_double(cairn_hdf5 *file, const char *object, double value, cairn_error *error) {
    cairn_hdf5_enter();
    return write_whole(file, object, H5T_NATIVE_DOUBLE, (cairn_shape){0}, &value, error);
}

bool cairn_hdf5_write_string(cairn_hdf5 *file, const char *object, const char *text, cairn_error *error) {
    cairn_hdf5_enter();
    hid_t type = cairn_hdf5_hold(H5Tcopy(H5T_C_S1));
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return write_whole(file, object, type, (cairn_shape){0}, (const void *)&text, error);
}

bool cairn_hdf5_write_attribute(cairn_hdf5 *file, const char *name, int64_t value, cairn_error *error) {
    cairn_hdf5_enter();
    hid_t space = cairn_hdf5_space((cairn_shape){0});
    hid_t attribute = cairn_hdf5_hold(H5Acreate2(file->id, name, H5T_NATIVE_INT64, space, H5P_DEFAULT, H5P_DEFAULT));
    bool ok = H5Awrite(attribute, H5T_NATIVE_INT64, &value) >= 0;
    return cairn_hdf5_leave(ok, file, "write the attribute", name, error);
}

bool cairn_hdf5_link(cairn_hdf5 *file, const char *object, const char *alias, cairn_error *error) {
    cairn_hdf5_enter();
    bool ok = H5Lcreate_hard(file->id, object, file->id, alias, with_parents(), H5P_DEFAULT) >= 0;
    return cairn_hdf5_leave(ok, file, "write", alias, error);
}

/* An empty dataset that can grow along its first axis, with a chunk for each sample. */
static hid_t create_growing(const cairn_hdf5 *file, const char *object, const cairn_array *samples) {
    int rank = samples->shape.rank;
    hsize_t dims[CAIRN_MAX_RANK] = {0}, limits[CAIRN_MAX_RANK] = {H5S_UNLIMITED}, chunk[CAIRN_MAX_RANK] = {1};
    for (int axis = 1; axis < rank; axis++)
        dims[axis] = limits[axis] = chunk[axis] = (hsize_t)samples->shape.dim[axis];
    hid_t layout = timeless_layout(), space = cairn_hdf5_hold(H5Screate_simple(rank, dims, limits));
    H5Pset_chunk(layout, rank, chunk);
    H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER); /* whole chunks are written, so they can bypass the cache */
    return create_dataset(file, object, cairn_hdf5_type(samples->dtype), space, layout);
}

static bool extend(const cairn_hdf5 *file, const char *object, hid_t dataset, const cairn_array *samples,
                   cairn_error *error) {
    cairn_hdf5_info info;
    if (!cairn_hdf5_inspect(file, object, dataset, &info, error))
        return false;
    int64_t stored = info.shape.dim[0], added = samples->shape.dim[0];
    cairn_shape fitting = info.shape;
    fitting.dim[0] = added;
    if (!cairn_shape_equal(fitting, samples->shape))
        return cairn_fail(error, "cannot add %s to the %s of %s in %s: the samples of one array must have one shape",
                          cairn_shape_text(samples->shape).text, cairn_shape_text(info.shape).text, object, file->path);
    hsize_t dims[CAIRN_MAX_RANK] = {(hsize_t)(stored + added)};
    for (int axis = 1; axis < fitting.rank; axis++)
        dims[axis] = (hsize_t)fitting.dim[axis];
    return H5Dset_extent(dataset, dims) >= 0 &&
           H5Dwrite(dataset, cairn_hdf5_type(samples->dtype), cairn_hdf5_space(samples->shape),
                    cairn_hdf5_select(dataset, stored, added), H5P_DEFAULT, samples->data) >= 0;
}

bool cairn_hdf5_append(cairn_hdf5 *file, const char *object, const cairn_array *samples, cairn_error *error) {
    assert(samples->shape.rank > 0);
    bool exists = cairn_hdf5_has(file, object);
    cairn_hdf5_enter();
    hid_t dataset =
        exists ? cairn_hdf5_hold(H5Dopen2(file->id, object, H5P_DEFAULT)) : create_growing(file, object, samples);
    return cairn_hdf5_leave(extend(file, object, dataset, samples, error), file, "write", object, error);
}

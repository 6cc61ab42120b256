#include "kernels/device.h"

#include <dlfcn.h>
#include <stdlib.h>

/* It is asked for first because the CUDA libraries take hundreds of megabytes to load. */
static bool load_driver(cairn_error *error) {
    return dlopen("libcuda.so.1", RTLD_LAZY) || cairn_refuse(error, "there is no NVIDIA driver (%s)", dlerror());
}

static bool find_support(cairn_error *error) {
    return CAIRN_HAS_CUDA ? load_driver(error)
                          : cairn_refuse(error, "this Cairn was built without CUDA\n"
                                                "  docs/gpu.md says what the build needs");
}

const cairn_cuda_module *cairn_cuda_load(cairn_error *error) {
    if (!find_support(error))
        return NULL;
    void *library = dlopen("libcairn_cuda.so", RTLD_NOW);
    const cairn_cuda_module *module = library ? dlsym(library, "cairn_cuda") : NULL;
    if (!module)
        cairn_error_set(error, CAIRN_REFUSED,
                        "cannot load the CUDA back end: %s\n"
                        "  if that library has moved, add its folder to LD_LIBRARY_PATH or build again",
                        dlerror());
    return module;
}

int cairn_gpu_count(void) {
    const cairn_cuda_module *module = cairn_cuda_load(&(cairn_error){0});
    int count = module ? module->count(&(cairn_error){0}) : 0;
    return count > 0 ? count : 0;
}

cairn_backend *cairn_backend_open(cairn_device device, cairn_gpu_options options, cairn_error *error) {
    if (device == CAIRN_DEVICE_CPU || (device == CAIRN_DEVICE_AUTO && !find_support(&(cairn_error){0})))
        return cairn_cpu_backend();
    const cairn_cuda_module *module = cairn_cuda_load(error);
    if (module && device == CAIRN_DEVICE_AUTO && !module->count(&(cairn_error){0}))
        return cairn_cpu_backend();
    return module ? module->open(options, error) : NULL;
}

const char *cairn_device_name(const cairn_backend *backend) {
    return backend->on_host ? backend->name : backend->hardware;
}

void cairn_backend_close(cairn_backend *backend) {
    if (backend && backend->close)
        backend->close(backend);
}

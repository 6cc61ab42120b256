# The simulated GPU, in a folder for LD_LIBRARY_PATH: a libcuda.so.1 that stands for the driver, and a second
# libcairn_cuda.so, of the back end's own sources and the stand-ins for NVIDIA's libraries.
enable_language(CXX)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulated_gpu)

file(GLOB stand_ins CONFIGURE_DEPENDS simulator/*.c)
add_library(gpu_stand_ins OBJECT ${stand_ins} ${PROJECT_SOURCE_DIR}/core/random.c)
target_include_directories(gpu_stand_ins PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(gpu_stand_ins SYSTEM PUBLIC ${CAIRN_CUDA_INCLUDE_DIRS} ${DNNL_INCLUDE_DIR})
target_compile_definitions(gpu_stand_ins PUBLIC $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
target_compile_options(gpu_stand_ins PUBLIC -fopenmp-simd)
target_link_libraries(gpu_stand_ins PUBLIC ${CUDNN_LIBRARY} ${DNNL_LIBRARY} m)

file(CONFIGURE OUTPUT driver.c CONTENT "")
add_library(simulated_driver MODULE ${CMAKE_CURRENT_BINARY_DIR}/driver.c)
set_target_properties(simulated_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)

# A misaligned access stops a kernel on a GPU, so it does here in every build.
set(as_nvcc -O2 -include ${CMAKE_CURRENT_SOURCE_DIR}/simulator/builtins.h -Wno-unknown-pragmas -fsanitize=alignment
            -fno-sanitize-recover=alignment)
set_source_files_properties(${CAIRN_CUDA_LOOPS} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "${as_nvcc}")
add_library(simulator MODULE ${CAIRN_CUDA_SOURCES} ${CAIRN_CUDA_LOOPS})
target_link_libraries(simulator PRIVATE gpu_stand_ins)
target_link_options(simulator PRIVATE -fsanitize=alignment
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/kernels/cuda/exports.map,--no-undefined)
set_target_properties(simulator PROPERTIES OUTPUT_NAME cairn_cuda CXX_STANDARD 17)
add_dependencies(simulator simulated_driver)

target_link_libraries(gpu_simulator PRIVATE gpu_stand_ins)
foreach(name gpu_commands gpu_doctor gpu_ranks gpu_sweep gpu_training)
  target_compile_definitions(${name} PRIVATE CAIRN_TEST_SIMULATOR="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
  add_dependencies(${name} simulator)
endforeach()

# The tests that take their back end from CAIRN_TEST_DEVICE run again, as simulated_AREA_NAME.
list(FILTER program_names INCLUDE REGEX "^(kernels_.*|models_.*|optim_optimizers|optim_recorded)$")
foreach(name ${program_names})
  add_test(NAME simulated_${name} COMMAND ${name})
  set_tests_properties(simulated_${name} PROPERTIES ENVIRONMENT
                       "CAIRN_TEST_DEVICE=cuda;CUDA_VISIBLE_DEVICES=0;LD_LIBRARY_PATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
endforeach()

# The CUDA back end, libcairn_cuda.so. Nothing else links a CUDA library.
#
# Sets CAIRN_HAS_CUDA to 1 or 0, and for whoever else compiles the back end:
#   CAIRN_CUDA_SOURCES       its C files, with those of core/ that it needs
#   CAIRN_CUDA_LOOPS         its one file for nvcc
#   CAIRN_CUDA_INCLUDE_DIRS  NVIDIA's headers, if CAIRN_HAS_CUDA
include(${CMAKE_CURRENT_LIST_DIR}/find_cuda.cmake)

file(GLOB CAIRN_CUDA_SOURCES CONFIGURE_DEPENDS kernels/cuda/*.c)
foreach(name arena array error group)
  list(APPEND CAIRN_CUDA_SOURCES ${PROJECT_SOURCE_DIR}/core/${name}.c)
endforeach()
set(CAIRN_CUDA_LOOPS ${PROJECT_SOURCE_DIR}/kernels/cuda/loops.cu)

# ./run passes no options to CMake, so the environment gives the first value.
if(NOT DEFINED CAIRN_CUDA AND DEFINED ENV{CAIRN_CUDA})
  set(CAIRN_CUDA $ENV{CAIRN_CUDA} CACHE STRING "")
endif()
set(CAIRN_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO (if its tools are found), ON or OFF")
string(TOUPPER "${CAIRN_CUDA}" cuda_wish)
if(NOT cuda_wish MATCHES "^(AUTO|ON|OFF)$")
  message(FATAL_ERROR "CAIRN_CUDA must be AUTO, ON or OFF, not '${CAIRN_CUDA}'")
endif()

set(cuda_problem "")
if(cuda_wish STREQUAL OFF)
  set(cuda_problem "CAIRN_CUDA is OFF")
else()
  cairn_find_nvcc()
endif()

if(NOT cuda_problem)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Code for 8.0 also runs on 8.6 and 8.9, and the driver compiles 9.0's PTX for later GPUs.
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
  endif()
  enable_language(CUDA)
  string(REGEX MATCH "^[0-9]+" cuda_major ${CMAKE_CUDA_COMPILER_VERSION})
  cairn_find_nvidia_library(cuBLAS ${cuda_major} cublas_v2.h)
  cairn_find_nvidia_library(cuDNN 9 cudnn.h)
  cairn_find_nvidia_library(NCCL 2 nccl.h)
endif()
if(NOT cuda_problem)
  cairn_find_cudnn_parts(cudnn_parts)
endif()

# scripts/build.sh passes on the line that starts with "building for".
if(cuda_problem)
  if(cuda_wish STREQUAL ON)
    message(FATAL_ERROR "CAIRN_CUDA is ON, but ${cuda_problem}")
  endif()
  message(STATUS "building for the CPU only: ${cuda_problem}")
  file(REMOVE ${PROJECT_BINARY_DIR}/libcairn_cuda.so) # an earlier build's would not match the program
  set(CAIRN_HAS_CUDA 0)
  return()
endif()
message(STATUS "building for the CPU and CUDA ${CMAKE_CUDA_COMPILER_VERSION}, with ${CUDNN_LIBRARY}")
set(CAIRN_HAS_CUDA 1)
set(CAIRN_CUDA_INCLUDE_DIRS ${CUDNN_INCLUDE_DIR} ${NCCL_INCLUDE_DIR} ${CUBLAS_INCLUDE_DIR}
                            ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})

set(cuda_libraries ${CUDNN_LIBRARY} ${cudnn_parts} ${NCCL_LIBRARY} ${CUBLAS_LIBRARY})
list(TRANSFORM cuda_libraries REPLACE "/[^/]+$" "" OUTPUT_VARIABLE cuda_library_folders)
list(REMOVE_DUPLICATES cuda_library_folders)
set(cuda_exports ${PROJECT_SOURCE_DIR}/kernels/cuda/exports.map)

add_library(cairn_cuda MODULE ${CAIRN_CUDA_SOURCES} ${CAIRN_CUDA_LOOPS})
target_include_directories(cairn_cuda PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(cairn_cuda SYSTEM PRIVATE ${CAIRN_CUDA_INCLUDE_DIRS})
target_compile_definitions(cairn_cuda PRIVATE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
target_compile_options(cairn_cuda PRIVATE $<$<COMPILE_LANGUAGE:C>:-fopenmp-simd>
                                          $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-Wshadow>)
if(CAIRN_WERROR)
  target_compile_options(cairn_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings -Xcompiler=-Werror>)
endif()
target_link_libraries(cairn_cuda PRIVATE ${cuda_libraries} m)
target_link_options(cairn_cuda PRIVATE LINKER:--version-script=${cuda_exports},--no-undefined,--no-as-needed)
# CMake leaves the toolkit's folders out of the search path that it works out, though the loader may not know them.
set_target_properties(cairn_cuda PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static LINK_DEPENDS ${cuda_exports}
                                            BUILD_RPATH "${cuda_library_folders}"
                                            INSTALL_RPATH "${cuda_library_folders}")

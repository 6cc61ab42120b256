cmake_minimum_required(VERSION 3.21)
project(cairn VERSION 0.1.0 DESCRIPTION "Hydra-style experiment runner that trains vision models" LANGUAGES C CXX)

option(CAIRN_WERROR "Treat warnings as errors" OFF)
option(CAIRN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(CAIRN_TESTS "Build the tests, unless Cairn is a part of another project" ON)
option(CAIRN_INSTALL "Make the rules that install Cairn" ${PROJECT_IS_TOP_LEVEL})
option(CAIRN_FUZZ "Build the libFuzzer targets alone, as scripts/fuzz.sh does" OFF)

# A project that includes this one keeps its own build type, and may have a target `run`.
if(PROJECT_IS_TOP_LEVEL)
  set(program run)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
else()
  set(program cairn_run)
  add_compile_options($<$<CONFIG:>:-O2>)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2") # without NDEBUG: assertions guard Cairn's own bugs in every build
set(CMAKE_CXX_STANDARD 17) # for Gloo
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_C_VISIBILITY_PRESET default) # plug-ins call into the library
set(CMAKE_LINK_DEPENDS_NO_SHARED ON) # a change to the library relinks no test

# A failed assertion names its file from the root, so that the program holds no path of the checkout.
set(host_flags -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/= -Wall -Wextra -Wshadow -Wvla)
if(CAIRN_WERROR)
  list(APPEND host_flags -Werror)
endif()
if(CAIRN_SANITIZE) # instrumented code gains little from more than -O1, and takes three times as long to compile
  list(APPEND host_flags -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${host_flags}>"
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
add_link_options(LINKER:--enable-new-dtags) # so that LD_LIBRARY_PATH comes before the folders that the build found

# A conda environment's compiler must get the environment's headers and libraries, though the system may have others.
string(FIND ${CMAKE_C_COMPILER} "$ENV{CONDA_PREFIX}/" place)
if(DEFINED ENV{CONDA_PREFIX} AND place EQUAL 0)
  list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED)
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
pkg_check_modules(CAIRN_LIBS REQUIRED IMPORTED_TARGET yaml-0.1 libcjson libdeflate libexif minizip)
include(cmake/hdf5.cmake)
pkg_check_modules(XXHASH REQUIRED libxxhash) # only its header is used
# oneDNN's own CMake package asks for OpenCL headers that a CPU user has no need of.
find_path(DNNL_INCLUDE_DIR dnnl.h REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)
include(cmake/cuda.cmake)
include(cmake/embed.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
     core/*.c formats/*.c kernels/*.c tasks/*.c models/*.c datasets/*.c optim/*.c runner/*.c runner/*.cpp)
list(FILTER sources EXCLUDE REGEX "/runner/main\\.c$|/(kernels/cuda|runner/templates)/[^/]+$")
if(CAIRN_FUZZ) # only the layers that parse, so that the build is short
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS core/*.c formats/*.c tasks/*.c datasets/*.c runner/config/*.c)
endif()
include(cmake/optional.cmake)
add_library(cairn_objects OBJECT ${sources} ${embedded_source})
set_target_properties(cairn_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(cairn_objects PRIVATE -fno-semantic-interposition) # or no call could be inlined
target_include_directories(cairn_objects PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(cairn_objects SYSTEM PUBLIC ${HDF5_INCLUDE_DIRS} ${DNNL_INCLUDE_DIR}
                                                PRIVATE ${optional_include_dirs})
target_compile_definitions(cairn_objects PUBLIC _GNU_SOURCE CAIRN_VERSION="${PROJECT_VERSION}"
                                                CAIRN_HAS_CUDA=${CAIRN_HAS_CUDA})
target_link_libraries(cairn_objects PUBLIC PkgConfig::CAIRN_LIBS PNG::PNG JPEG::JPEG ${DNNL_LIBRARY}
                                           ${optional_libraries} OpenMP::OpenMP_C Threads::Threads
                                           ${CMAKE_DL_LIBS} resolv m)

# The CPU's loops are compiled once for each instruction set. No flag changes a result; without the two -fno ones the
# compiler leaves loops with sqrt or a comparison scalar.
set(loop_flags $<$<NOT:$<BOOL:${CAIRN_SANITIZE}>>:-O3> -fno-math-errno -fno-trapping-math -Wno-psabi)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(avx2_flags -mavx2)
  # GCC otherwise copies a pack in halves, and a load of the whole then waits until both have reached the cache.
  include(CheckCCompilerFlag)
  check_c_compiler_flag(-mmove-max=256 CAIRN_HAS_MOVE_MAX)
  if(CAIRN_HAS_MOVE_MAX)
    list(APPEND avx2_flags -mmove-max=256 -mstore-max=256)
  endif()
  set(fma_flags -mfma -ffp-contract=fast)
  set(avx512_flags -mavx512f -mavx512bw -mavx512dq -mavx512vl)
endif()
foreach(set avx512 avx2 plain)
  set_source_files_properties(kernels/cpu/loops_${set}.c PROPERTIES COMPILE_OPTIONS "${loop_flags};${${set}_flags}")
endforeach()
set_source_files_properties(datasets/augment/colour.c datasets/augment/window.c formats/png_quick.c
                            PROPERTIES COMPILE_OPTIONS "${loop_flags}")
foreach(set avx512 avx2)
  set_source_files_properties(kernels/cpu/tiled/steps_${set}.c
                              PROPERTIES COMPILE_OPTIONS "${loop_flags};${${set}_flags};${fma_flags}")
endforeach()

# run.json records the commit that was built, and ranks compare it.
# Git appends to its log of HEAD whenever that changes.
if(EXISTS ${PROJECT_SOURCE_DIR}/.git)
  execute_process(COMMAND git rev-parse HEAD WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE commit
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(EXISTS ${PROJECT_SOURCE_DIR}/.git/logs/HEAD)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS .git/logs/HEAD)
endif()
set_source_files_properties(runner/logdir/summary.c runner/dist/alike.c PROPERTIES COMPILE_DEFINITIONS
                                                                                  CAIRN_COMMIT="${commit}")
set_source_files_properties(formats/seal.c PROPERTIES INCLUDE_DIRECTORIES "${XXHASH_INCLUDE_DIRS}")

if(CAIRN_FUZZ)
  add_subdirectory(tests/fuzz)
  return()
endif()

# What plug-ins, other programs and the tests link.
add_library(cairn SHARED)
target_link_libraries(cairn PRIVATE cairn_objects ${HDF5_LINK_LIBRARIES})
target_include_directories(cairn INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
set_target_properties(cairn PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 LINKER_LANGUAGE CXX)

# The program has the library built in, since HDF5's archive cannot go into a shared one. It also answers to the
# library's name, so a plug-in gets its functions from the program and loads no second copy.
add_executable(${program} runner/main.c)
target_link_libraries(${program} PRIVATE cairn_objects ${hdf5_libraries})
target_link_options(${program} PRIVATE LINKER:-soname,$<TARGET_SONAME_FILE_NAME:cairn>)
set_target_properties(${program} PROPERTIES OUTPUT_NAME run ENABLE_EXPORTS ON)

# Each loads the CUDA back end from its own folder.
set_target_properties(cairn ${program} PROPERTIES BUILD_RPATH $ORIGIN)
if(CAIRN_HAS_CUDA)
  add_dependencies(${program} cairn_cuda)
endif()

# Each also finds its configs there: see runner/config/shipped.h.
foreach(target cairn ${program})
  set(data $<TARGET_FILE_DIR:${target}>/cairn-data)
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM COMMAND ${CMAKE_COMMAND} -E make_directory ${data}
                     COMMAND ln -sf ${PROJECT_SOURCE_DIR}/configs ${PROJECT_SOURCE_DIR}/experiments ${data})
endforeach()

add_library(Cairn::cairn ALIAS cairn)
add_executable(Cairn::run ALIAS ${program})

if(CAIRN_INSTALL)
  add_subdirectory(packaging)
endif()

if(CAIRN_TESTS AND PROJECT_IS_TOP_LEVEL)
  enable_testing()
  add_subdirectory(tests)
endif()

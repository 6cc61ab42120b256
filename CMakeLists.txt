cmake_minimum_required(VERSION 3.20)
project(cairn VERSION 0.1.0 LANGUAGES C)

option(CAIRN_WERROR "Treat warnings as errors" OFF)
option(CAIRN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(CAIRN_TESTS "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2") # without NDEBUG: assertions guard Cairn's own bugs in every build
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
if(CAIRN_WERROR)
  add_compile_options(-Werror)
endif()
if(CAIRN_SANITIZE)
  add_compile_options(-g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED)
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
pkg_check_modules(LIBS REQUIRED IMPORTED_TARGET yaml-0.1 libcjson hdf5)
# oneDNN's own CMake package asks for OpenCL headers that a CPU user has no need of.
find_path(DNNL_INCLUDE_DIR dnnl.h REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
     core/*.c formats/*.c kernels/*.c tasks/*.c models/*.c datasets/*.c optim/*.c runner/*.c)
list(FILTER sources EXCLUDE REGEX "/runner/main\\.c$")
add_library(cairn STATIC ${sources})
target_include_directories(cairn PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(cairn SYSTEM PUBLIC ${DNNL_INCLUDE_DIR})
target_compile_definitions(cairn PUBLIC _GNU_SOURCE CAIRN_VERSION="${PROJECT_VERSION}" CAIRN_HAS_CUDA=0)
target_link_libraries(cairn PUBLIC PkgConfig::LIBS PNG::PNG JPEG::JPEG ${DNNL_LIBRARY} OpenMP::OpenMP_C
                                   Threads::Threads m)

# Neither flag changes a result; without them the compiler leaves loops with sqrt or a comparison scalar.
file(GLOB cpu_kernels CONFIGURE_DEPENDS kernels/cpu/*.c)
set_source_files_properties(${cpu_kernels} PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")

# run.json records the commit that was built. Git appends to its log of HEAD whenever that changes.
if(EXISTS ${PROJECT_SOURCE_DIR}/.git)
  execute_process(COMMAND git rev-parse HEAD WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE commit
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(EXISTS ${PROJECT_SOURCE_DIR}/.git/logs/HEAD)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS .git/logs/HEAD)
endif()
set_source_files_properties(runner/train/summary.c PROPERTIES COMPILE_DEFINITIONS CAIRN_COMMIT="${commit}")
set_source_files_properties(runner/config/search.c PROPERTIES COMPILE_DEFINITIONS
                                                              CAIRN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(run runner/main.c)
target_link_libraries(run PRIVATE cairn)

if(CAIRN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

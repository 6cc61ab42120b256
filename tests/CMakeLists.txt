pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support OBJECT ${support})
# An object library passes on its headers and libraries, but not its code: the tests take that from the shared library.
target_link_libraries(test_support PUBLIC cairn cairn_objects ${HDF5_LINK_LIBRARIES} PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC CAIRN_TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               CAIRN_TEST_RUN="$<TARGET_FILE:run>")

# On a machine with a GPU, the tests still run on the CPU.
function(add_cpu_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=)
endfunction()

# tests/AREA/test_NAME.c becomes the program and test AREA_NAME.
file(GLOB programs CONFIGURE_DEPENDS */test_*.c)
if(NOT CAIRN_HAS_CUDA)
  list(FILTER programs EXCLUDE REGEX "/gpu/[^/]+$")
endif()
foreach(source ${programs})
  string(REGEX REPLACE ".*/([^/]+)/test_([^/]+)\\.c$" "\\1_\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(${name} run)
  add_cpu_test(${name} ${name})
  list(APPEND program_names ${name})
endforeach()

add_cpu_test(kernels_tiled_avx2 ${CMAKE_COMMAND} -E env ONEDNN_MAX_CPU_ISA=AVX2 $<TARGET_FILE:kernels_tiled>)

# tests/AREA/test_NAME.sh is a test too, for what is or needs a script. It is given the program, and may skip with 77.
file(GLOB scripts CONFIGURE_DEPENDS */test_*.sh)
foreach(script ${scripts})
  string(REGEX REPLACE ".*/([^/]+)/test_([^/]+)\\.sh$" "\\1_\\2" name ${script})
  add_cpu_test(${name} bash ${script} $<TARGET_FILE:run>)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

# tests/AREA/check_NAME.c becomes the program check_NAME. It needs references from outside, so CTest does not run it.
file(GLOB checks CONFIGURE_DEPENDS */check_*.c)
foreach(source ${checks})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
endforeach()

# Programs that are built in ways of their own. Here they are only compiled, for the warnings and the linter.
file(GLOB others CONFIGURE_DEPENDS fuzz/*.c ${PROJECT_SOURCE_DIR}/bench/*.c ${PROJECT_SOURCE_DIR}/examples/*/*.c
     ${PROJECT_SOURCE_DIR}/runner/templates/*.c)
add_library(other_programs OBJECT ${others})
target_link_libraries(other_programs PRIVATE cairn_objects)

if(CAIRN_HAS_CUDA)
  add_subdirectory(gpu)
endif()

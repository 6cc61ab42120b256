# Each NAME.c here is the libFuzzer target fuzz_NAME. It needs Clang and CAIRN_SANITIZE.

# Clang does not define __SANITIZE_ADDRESS__, by which the arena lets the sanitizer see each allocation.
target_compile_definitions(cairn_objects PUBLIC __SANITIZE_ADDRESS__)
# It cannot vectorise an instrumented `omp simd` loop, and would warn of each.
target_compile_options(cairn_objects PUBLIC -fsanitize=fuzzer-no-link -Wno-pass-failed)

# An archive, so that a fuzzer links only what it calls.
add_library(cairn_parsers STATIC)
target_link_libraries(cairn_parsers PUBLIC cairn_objects ${hdf5_libraries})

file(GLOB fuzzers CONFIGURE_DEPENDS *.c)
foreach(source ${fuzzers})
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE cairn_parsers)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()

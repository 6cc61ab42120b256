# The libraries that some systems lack and that one feature each needs. None is left out unless CAIRN_WITHOUT names it,
# so that no build lacks a feature by accident. A file of packaging/without/ then stands in for the one that uses it.
#
# Changes `sources`, and sets `optional_libraries` and `optional_include_dirs`.
set(CAIRN_WITHOUT "" CACHE STRING "Libraries to build without, with commas between: gloo, libcsv, vlfeat")
if(DEFINED ENV{CAIRN_WITHOUT}) # ./run passes no options to CMake
  set_property(CACHE CAIRN_WITHOUT PROPERTY VALUE "$ENV{CAIRN_WITHOUT}")
endif()
string(TOLOWER "${CAIRN_WITHOUT}" left_out)
string(REGEX MATCHALL "[^,; ]+" left_out "${left_out}")
set(optional_libraries "")
set(optional_include_dirs "")

macro(cairn_optional name PREFIX library header user)
  if(${name} IN_LIST left_out)
    message(STATUS "building without ${name}")
    list(REMOVE_ITEM left_out ${name})
    list(REMOVE_ITEM sources ${PROJECT_SOURCE_DIR}/${user})
    list(APPEND sources packaging/without/${name}.c)
    set_source_files_properties(packaging/without/${name}.c PROPERTIES COMPILE_OPTIONS -Wno-unused-parameter)
  else()
    find_path(${PREFIX}_INCLUDE_DIR ${header})
    find_library(${PREFIX}_LIBRARY ${library})
    if(NOT ${PREFIX}_INCLUDE_DIR OR NOT ${PREFIX}_LIBRARY)
      message(FATAL_ERROR "${name} was not found; install it, or leave its feature out with CAIRN_WITHOUT=${name}")
    endif()
    list(APPEND optional_libraries ${${PREFIX}_LIBRARY})
    list(APPEND optional_include_dirs ${${PREFIX}_INCLUDE_DIR})
  endif()
endmacro()

cairn_optional(gloo GLOO gloo gloo/allreduce.h runner/dist/gloo.cpp)
cairn_optional(libcsv CSV csv csv.h formats/csv.c)
cairn_optional(vlfeat VLFEAT vl vl/sift.h datasets/matching/sift.c)
if(left_out)
  message(FATAL_ERROR "CAIRN_WITHOUT takes gloo, libcsv and vlfeat, but not ${left_out}")
endif()

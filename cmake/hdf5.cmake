# Sets `hdf5_libraries`. Debian's shared HDF5 brings curl, two TLS libraries and Kerberos, for a driver that Cairn does
# not use, and loading them is half of the time of a short command. So its archive is linked where that needs none.
include(CheckCSourceCompiles)

pkg_check_modules(HDF5 REQUIRED hdf5)
list(GET HDF5_LINK_LIBRARIES 0 shared)
cmake_path(REPLACE_EXTENSION shared .a OUTPUT_VARIABLE archive)

set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
set(CMAKE_REQUIRED_LIBRARIES ${archive} sz z ${CMAKE_DL_LIBS} m Threads::Threads)
check_c_source_compiles("#include <hdf5.h>\nint main(void) { return H5Fopen(\"\", 0, 0) < 0; }" HDF5_ARCHIVE_LINKS)
if(HDF5_ARCHIVE_LINKS)
  set(hdf5_libraries ${CMAKE_REQUIRED_LIBRARIES})
else()
  set(hdf5_libraries ${HDF5_LINK_LIBRARIES})
endif()
unset(CMAKE_REQUIRED_INCLUDES)
unset(CMAKE_REQUIRED_LIBRARIES)

# CPack runs this on the staged files.

# Debian's zsh looks here for the completions that packages bring.
file(GLOB_RECURSE script ${CPACK_TEMPORARY_DIRECTORY}/_cairn)
cmake_path(GET script PARENT_PATH folder)
cmake_path(REPLACE_FILENAME folder vendor-completions OUTPUT_VARIABLE debians)
file(RENAME ${folder} ${debians})

# CPack's own search for dependencies cannot leave a file out, and would make every user install the NVIDIA
# libraries that libcairn_cuda.so links.
file(GLOB_RECURSE binaries ${CPACK_TEMPORARY_DIRECTORY}/run ${CPACK_TEMPORARY_DIRECTORY}/libcairn.so.${CPACK_PACKAGE_VERSION})
file(WRITE ${CPACK_TOPLEVEL_DIRECTORY}/debian/control "") # the tool expects to be in a source package
execute_process(COMMAND dpkg-shlibdeps -O --warnings=0 ${binaries} WORKING_DIRECTORY ${CPACK_TOPLEVEL_DIRECTORY}
                OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${found}")

# CPack runs this on the package's files, before it packs them.
cmake_policy(VERSION 3.21)
set(root ${CPACK_TEMPORARY_DIRECTORY})

# Debian's zsh looks here for the completions that packages bring.
file(RENAME ${root}/usr/share/zsh/site-functions ${root}/usr/share/zsh/vendor-completions)

# CPack's own search for dependencies cannot leave a file out, and would make every user install the NVIDIA libraries
# that libcairn_cuda.so links. dpkg-shlibdeps expects the folders of a package in the making.
file(GLOB_RECURSE binaries ${root}/usr/lib*/run ${root}/usr/lib*/libcairn.so.${CPACK_PACKAGE_VERSION})
file(WRITE ${CPACK_TOPLEVEL_DIRECTORY}/debian/control "")
file(MAKE_DIRECTORY ${root}/DEBIAN)
execute_process(COMMAND dpkg-shlibdeps -O --warnings=0 ${binaries} WORKING_DIRECTORY ${CPACK_TOPLEVEL_DIRECTORY}
                OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE ${root}/DEBIAN)
string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${found}")

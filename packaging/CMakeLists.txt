# What `cmake --install` gives. Each part finds the others by a relative path, so that the whole can move.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(private_dir ${CMAKE_INSTALL_LIBDIR}/cairn)
set(data_dir ${CMAKE_INSTALL_DATADIR}/cairn)
set(doc_dir ${CMAKE_INSTALL_DATAROOTDIR}/doc/cairn)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Cairn)

# The way from one installed folder to another.
function(cairn_path_between result from to)
  cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} NORMALIZE)
  cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} NORMALIZE)
  cmake_path(RELATIVE_PATH to BASE_DIRECTORY ${from})
  set(${result} ${to} PARENT_SCOPE)
endfunction()

function(cairn_install_link folder name target)
  string(MAKE_C_IDENTIFIER ${folder} place)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/links/${place})
  file(CREATE_LINK ${target} ${CMAKE_CURRENT_BINARY_DIR}/links/${place}/${name} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/links/${place}/${name} DESTINATION ${folder})
endfunction()

# The program, the library and the CUDA back end. They keep the folders of libraries that the loader does not know of.
set_target_properties(${program} PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(cairn PROPERTIES INSTALL_RPATH $ORIGIN/cairn INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${program} DESTINATION ${private_dir})
install(TARGETS cairn EXPORT Cairn INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(CAIRN_HAS_CUDA)
  install(TARGETS cairn_cuda DESTINATION ${private_dir})
endif()

cairn_path_between(bin_to_private ${CMAKE_INSTALL_BINDIR} ${private_dir})
add_executable(cairn_launcher launcher.c)
target_compile_definitions(cairn_launcher PRIVATE _GNU_SOURCE CAIRN_PROGRAM="${bin_to_private}/run")
set_target_properties(cairn_launcher PROPERTIES OUTPUT_NAME run EXPORT_NAME run
                                                RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
install(TARGETS cairn_launcher EXPORT Cairn)
cairn_install_link(${CMAKE_INSTALL_BINDIR} cairn run)

install(DIRECTORY ../configs ../experiments DESTINATION ${data_dir})
foreach(folder ${private_dir} ${CMAKE_INSTALL_LIBDIR})
  cairn_path_between(way ${folder} ${data_dir})
  cairn_install_link(${folder} cairn-data ${way})
endforeach()

install(FILES ../cairn.h TYPE INCLUDE)
install(DIRECTORY ../cairn TYPE INCLUDE)

# For other builds. Cairn keeps its interface, so any later version will do.
install(EXPORT Cairn NAMESPACE Cairn:: FILE CairnConfig.cmake DESTINATION ${package_dir})
export(EXPORT Cairn NAMESPACE Cairn:: FILE ${PROJECT_BINARY_DIR}/CairnConfig.cmake) # for plug-ins beside a checkout
write_basic_package_version_file(CairnConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/CairnConfigVersion.cmake DESTINATION ${package_dir})

cairn_path_between(pkgconfig_to_prefix ${CMAKE_INSTALL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
cairn_path_between(prefix_to_lib ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_LIBDIR})
cairn_path_between(prefix_to_include ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_INCLUDEDIR})
configure_file(cairn.pc.in cairn.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cairn.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The manuals.
add_executable(cairn_man_page man_page.c)
target_compile_definitions(cairn_man_page PRIVATE CAIRN_VERSION="${PROJECT_VERSION}")
target_link_libraries(cairn_man_page PRIVATE cairn)
add_custom_command(OUTPUT cairn.1 COMMAND cairn_man_page > cairn.1 DEPENDS cairn_man_page cairn)
add_custom_target(cairn_manual DEPENDS cairn.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cairn.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
cairn_install_link(${CMAKE_INSTALL_MANDIR}/man1 run.1 cairn.1)
install(FILES ../README.md ../LICENSE DESTINATION ${doc_dir})
install(DIRECTORY ../docs DESTINATION ${doc_dir})

set(scripts ${PROJECT_SOURCE_DIR}/runner/commands/completion)
install(FILES ${scripts}/cairn.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME cairn)
cairn_install_link(${CMAKE_INSTALL_DATADIR}/bash-completion/completions run cairn)
install(FILES ${scripts}/cairn.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
cairn_install_link(${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d run.fish cairn.fish)
install(FILES ${scripts}/cairn.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _cairn)

# So that the build that ./run makes can be installed.
add_dependencies(${program} cairn cairn_launcher cairn_manual)

if(PROJECT_IS_TOP_LEVEL)
  include(deb.cmake)
endif()

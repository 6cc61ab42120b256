# A project that builds Cairn as a part of itself, from the folder CAIRN_SOURCE.
cmake_minimum_required(VERSION 3.21)
project(parent C)
enable_testing()

include(FetchContent)
FetchContent_Declare(Cairn SOURCE_DIR ${CAIRN_SOURCE})
FetchContent_MakeAvailable(Cairn)

add_executable(run ../client/client.c) # the name of Cairn's own program is free
target_link_libraries(run PRIVATE Cairn::cairn)
add_custom_target(listing COMMAND Cairn::run config)

get_directory_property(options COMPILE_OPTIONS)
if(CMAKE_BUILD_TYPE OR CMAKE_C_STANDARD OR CMAKE_EXPORT_COMPILE_COMMANDS OR options)
  message(FATAL_ERROR "Cairn has changed the settings of the project that includes it")
endif()

# A project that uses an installed Cairn.
cmake_minimum_required(VERSION 3.21)
project(client C)

find_package(Cairn 999 QUIET)
if(Cairn_FOUND)
  message(FATAL_ERROR "Cairn ${Cairn_VERSION} passed for version 999")
endif()
find_package(Cairn 0.1 REQUIRED)

add_executable(client client.c)
target_link_libraries(client PRIVATE Cairn::cairn)
add_custom_target(version ALL COMMAND Cairn::run --version)

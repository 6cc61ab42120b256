cmake_minimum_required(VERSION 3.21)
project(@NAME@ LANGUAGES C)

find_package(Cairn REQUIRED)

add_library(plugin MODULE @NAME@.c)
set_target_properties(plugin PROPERTIES OUTPUT_NAME "@NAME@")
target_compile_options(plugin PRIVATE -O2 -g -Wall -Wextra)
target_link_libraries(plugin PRIVATE Cairn::cairn m)
target_link_options(plugin PRIVATE LINKER:--no-undefined) # a misspelt function then fails the build

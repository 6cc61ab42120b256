cmake_minimum_required(VERSION 3.21)
project(classifier LANGUAGES C)

find_package(Cairn REQUIRED)

add_library(classifier MODULE classifier.c)
target_link_libraries(classifier PRIVATE Cairn::cairn)

add_executable(draw_shapes draw_shapes.c)
target_link_libraries(draw_shapes PRIVATE m)

cmake_minimum_required(VERSION 3.21)
project(runtime C)

find_package(spvgen REQUIRED COMPONENTS unpack compute)
spvgen_add_registry(packed DIRECTORIES ../app/second COMPRESS)

add_executable(runtime main.c)
target_link_libraries(runtime PRIVATE packed spvgen::compute)

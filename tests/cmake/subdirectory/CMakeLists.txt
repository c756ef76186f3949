cmake_minimum_required(VERSION 3.21)
project(subdirectory C)

add_subdirectory("${SPVGEN_SOURCE}" spvgen)
add_subdirectory(../app app)

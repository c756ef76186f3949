cmake_minimum_required(VERSION 3.21)
project(installed C)

find_package(spvgen 0.1 REQUIRED)
add_subdirectory(../app app)

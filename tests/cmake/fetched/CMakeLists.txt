cmake_minimum_required(VERSION 3.21)
project(fetched C)

include(FetchContent)
FetchContent_Declare(spvgen GIT_REPOSITORY "${SPVGEN_URL}" GIT_TAG main)
FetchContent_MakeAvailable(spvgen)
add_subdirectory(../app app)

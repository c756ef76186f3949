# All of the command line but main(), which the tests link too.
add_library(spvgen_cli STATIC)
spvgen_add_folder(spvgen_cli . EXCEPT main.c no_backend.c no_simulate.c)
spvgen_add_folder(spvgen_cli tools EXCEPT launcher.c)
spvgen_set_compile_options(spvgen_cli)
target_link_libraries(spvgen_cli PUBLIC spvgen_gen)

# What --version says of the optional parts.
set(parts SPVGEN_WITH_ZSTD=$<BOOL:${SPVGEN_WITH_ZSTD}>)
if(SPVGEN_WITH_ZSTD)
  target_link_libraries(spvgen_cli PRIVATE spvgen_dep::zstd)
endif()
if(SPVGEN_WITH_BACKEND)
  file(STRINGS "${SPVGEN_volk_INCLUDE_DIR}/volk.h" volk REGEX "^#define VOLK_HEADER_VERSION")
  string(REGEX MATCH "[0-9]+" volk "${volk}")
  list(APPEND parts SPVGEN_VOLK_VERSION=${volk})
endif()
set_property(SOURCE help.c PROPERTY COMPILE_DEFINITIONS ${parts})

if(SPVGEN_WITH_BACKEND)
  if(SPVGEN_WITH_SIMULATOR)
    spvgen_add_folder(spvgen_cli ../device EXCEPT no_simulator.c recording.c)
    target_link_libraries(spvgen_cli PRIVATE spvgen_interpreter spvgen_gen)
  else()
    spvgen_add_folder(spvgen_cli ../device EXCEPT simulate.c recording.c)
  endif()
  spvgen_add_folder(spvgen_cli device EXCEPT simulate_command.c)
  target_link_libraries(spvgen_cli PRIVATE spvgen_compute spvgen_dep::vulkan_headers)
else()
  target_sources(spvgen_cli PRIVATE no_backend.c ../device/cost.c)
endif()

# `cost --install` carries its script, so that it works however spvgen was installed.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../device/install_drivers.sh)
file(READ ../device/install_drivers.sh script HEX)
string(REGEX REPLACE "(..)" "0x\\1," script "${script}")
string(REPLACE "0x0d," "" script "${script}")
file(CONFIGURE OUTPUT install_drivers.inc CONTENT "${script}\n")
target_include_directories(spvgen_cli PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(spvgen main.c)
spvgen_set_compile_options(spvgen)
target_link_libraries(spvgen PRIVATE spvgen_cli)

if(TARGET spvgen_simulator)
  target_sources(spvgen_cli PRIVATE device/simulate_command.c ../device/recording.c)
  set_property(SOURCE device/simulate_command.c PROPERTY COMPILE_DEFINITIONS
    "SPVGEN_DRIVER_FROM_PROGRAM=\"$<TARGET_PROPERTY:spvgen_simulator,SPVGEN_FROM_PROGRAM>\"")
  add_dependencies(spvgen spvgen_simulator)
else()
  target_sources(spvgen_cli PRIVATE no_simulate.c)
endif()

# spvgen-glslc and spvgen-glslang start fast because they load none of spvgen's other libraries.
foreach(tool IN ITEMS glslc glslang)
  add_executable(spvgen-${tool} tools/launcher.c)
  spvgen_set_compile_options(spvgen-${tool})
  target_compile_definitions(spvgen-${tool} PRIVATE SPVGEN_TOOL="${tool}")
  target_link_libraries(spvgen-${tool} PRIVATE spvgen_cli)
  if(NOT WIN32)
    target_link_options(spvgen-${tool} PRIVATE
      $<IF:$<PLATFORM_ID:Darwin>,LINKER:-dead_strip_dylibs,LINKER:--as-needed>)
  endif()
  add_dependencies(spvgen spvgen-${tool})
endforeach()

# Clang's ThreadSanitizer has its own `new`, which cannot be replaced.
if(SPVGEN_WITH_SHADERC
   AND NOT (CMAKE_CXX_COMPILER_ID MATCHES "Clang" AND SPVGEN_SANITIZE MATCHES "thread"))
  target_sources(spvgen PRIVATE new_and_delete.cpp)
endif()

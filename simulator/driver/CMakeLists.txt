# The library that `spvgen simulate` points the Vulkan loader at. It has no manifest of its own, and
# lies in a private folder, so no loader finds it unasked. That folder is as far from the program in
# the build as it is once installed.
include(GNUInstallDirs)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(spvgen_simulator MODULE ${sources})
spvgen_set_compile_options(spvgen_simulator)
spvgen_add_spirv(spvgen_simulator)
# Vulkan fixes every signature, and most have parameters that this driver has no use for.
target_compile_options(spvgen_simulator PRIVATE -Wno-unused-parameter)
target_compile_definitions(spvgen_simulator PRIVATE
  _POSIX_C_SOURCE=200809L SPVGEN_VERSION="${PROJECT_VERSION}")
target_link_libraries(spvgen_simulator PRIVATE
  spvgen_interpreter spvgen_registry spvgen_dep::vulkan_headers Threads::Threads m)

set(folder "${CMAKE_INSTALL_LIBDIR}/spvgen")
file(RELATIVE_PATH from_program
  "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/spvgen")
set_target_properties(spvgen_simulator PROPERTIES
  C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:spvgen>/${from_program}"
  SPVGEN_FROM_PROGRAM "${from_program}/libspvgen_simulator.so")
if(BUILD_SHARED_LIBS)
  set_property(TARGET spvgen_simulator APPEND PROPERTY INSTALL_RPATH $ORIGIN/..)
endif()
if(SPVGEN_INSTALL)
  install(TARGETS spvgen_simulator LIBRARY DESTINATION "${folder}")
endif()

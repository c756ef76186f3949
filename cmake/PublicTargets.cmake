# What other projects use, under the same spvgen:: names in the source tree as when installed.
set(SPVGEN_LIBRARIES "")
foreach(name IN ITEMS registry unpack compute)
  if(TARGET spvgen_${name})
    list(APPEND SPVGEN_LIBRARIES spvgen_${name})
    add_library(spvgen::${name} ALIAS spvgen_${name})
    set_target_properties(spvgen_${name} PROPERTIES EXPORT_NAME ${name})
  endif()
endforeach()

foreach(library IN LISTS SPVGEN_LIBRARIES)
  # A program linked to an earlier release goes on working, so the library keeps its first name.
  set_target_properties(${library} PROPERTIES
    C_VISIBILITY_PRESET hidden
    DEFINE_SYMBOL SPVGEN_BUILDING_SHARED
    POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION}
    SOVERSION 0.1)
endforeach()

if(TARGET spvgen)
  add_executable(spvgen::spvgen ALIAS spvgen)
endif()

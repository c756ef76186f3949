# Sanitizers apply to the whole directory tree, generated registries included.
if(SPVGEN_SANITIZE)
  string(REPLACE "+" "," sanitizers "${SPVGEN_SANITIZE}")
  if(MSVC)
    add_compile_options(/fsanitize=${sanitizers})
  else()
    add_compile_options(-fsanitize=${sanitizers} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${sanitizers})
  endif()
endif()

# The language level, warnings and dead-code removal of every target of ours.
function(spvgen_set_compile_options target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF CXX_STANDARD 17)
  if(MSVC)
    # Off at /W4: C4062 is -Wswitch, C4242, C4254 and C4826 are -Wconversion, C4255 is
    # -Wstrict-prototypes, C4668 is -Wundef, and C4774 is -Wformat-nonliteral.
    target_compile_options(${target} PRIVATE
      /W4 /w44062 /w44242 /w44254 /w44826 /w44255 /w44668 /w44774
      "$<$<C_COMPILER_ID:MSVC>:/external:anglebrackets;/external:W0>"
      /utf-8 /Gy /Gw $<$<BOOL:${SPVGEN_WERROR}>:/WX>)
    # Some releases of MSVC lack C11's keyword.
    target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS
      "$<$<COMPILE_LANGUAGE:C>:_Thread_local=__declspec(thread)>")
    target_link_options(${target} PRIVATE "$<$<NOT:$<CONFIG:Debug>>:/OPT:REF;/OPT:ICF>")
    return()
  endif()

  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
    $<$<BOOL:${SPVGEN_WERROR}>:-Werror>)
  if(MINGW)
    # msvcrt's printf lacks %zu and rounds differently. Separate data sections would move
    # zeroed data into the file. MinGW's isnan() and its kin warn of a branch they do not take.
    target_compile_definitions(${target} PRIVATE __USE_MINGW_ANSI_STDIO=1)
    target_compile_options(${target} PRIVATE -ffunction-sections -Wno-float-conversion)
  else()
    target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
  endif()
  target_link_options(${target} PRIVATE
    $<IF:$<PLATFORM_ID:Darwin,iOS>,LINKER:-dead_strip,LINKER:--gc-sections>)
endfunction()

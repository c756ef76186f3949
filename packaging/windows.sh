# The Windows release: everything is cross-built with MinGW-w64 from Debian 13's sources, since
# no distribution has a Windows shaderc that MinGW can link.
# shellcheck shell=bash disable=SC2034,SC2154 # ./dev shares variables with the files it sources

source "$root/scripts/windows.sh"

# A Linux spvgen from the same compiler sources, which Debian 13 has already built.
build_linux_twin() {
    local linux_suite=$source_suite
    local linux_libraries=(libshaderc-dev glslang-dev spirv-tools spirv-headers
        libyaml-dev libpcre2-dev libzstd-dev libxxhash-dev libjson-c-dev libb2-dev)
    choose_processor x86_64
    work=$release/windows/twin
    build_linux -DSPVGEN_BUILD_TESTS=OFF -DSPVGEN_WITH_{BACKEND,REMOTE_CACHE}=OFF
}

release_windows() {
    local built=$release/windows/build licences=$release/windows/licences matrix=$release/windows
    local cross_work=$release/windows cross_prefix=$release/windows/libraries program
    # The compiler's libraries use std::mutex, which only this flavour of MinGW has.
    local cross_settings=(--toolchain "$root/cmake/toolchains/mingw-w64.cmake"
        -DSPVGEN_MINGW_FLAVOUR=-posix)
    need "${windows_packages[@]}" g++-mingw-w64-x86-64-posix python3
    build_small_libraries
    build_shaderc
    collect_source_licences "$licences" mingw-w64-common gcc-mingw-w64-base
    choose_fixed_addresses
    start_wine

    configure "$built" "${cross_settings[@]}" "-DCMAKE_FIND_ROOT_PATH=$cross_prefix" \
        -DCMAKE_BUILD_TYPE=Release \
        -DSPVGEN_WITH_REMOTE_CACHE=ON -DCMAKE_EXE_LINKER_FLAGS=-static "-DSPVGEN_LICENCES=$licences" \
        "-DCMAKE_CROSSCOMPILING_EMULATOR=$(IFS=';' && echo "${fixed_addresses[*]};wine")"
    build_quietly "$built"
    for program in "$built"/bin/spvgen*.exe; do
        if x86_64-w64-mingw32-objdump -p "$program" | grep 'DLL Name: lib'; then
            die "$program needs a DLL that Windows lacks"
        fi
    done
    cpack --config "$built/CPackConfig.cmake" -B "$built/packed" >/dev/null
    mv "$built"/packed/*.zip "$dist/"

    build_linux_twin
    unpack_release windows-x86_64
    check_other_platform "$work/build/bin/spvgen" "${fixed_addresses[*]} wine '$program'"
}

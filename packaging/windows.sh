# The Windows release: everything is cross-built with MinGW-w64 from Debian 13's sources, since
# no distribution has a Windows shaderc that MinGW can link.
# shellcheck shell=bash disable=SC2034,SC2154 # ./dev shares variables with the files it sources

source "$root/scripts/windows.sh"

windows_prefix=$release/windows/libraries
# The compiler's libraries use std::mutex, which only this flavour of MinGW has.
mingw_settings=(--toolchain "$root/cmake/toolchains/mingw-w64.cmake"
    -DSPVGEN_MINGW_FLAVOUR=-posix -DCMAKE_BUILD_TYPE=Release)

# cross_build SOURCE_DIRECTORY TARGET [SETTING...]
cross_build() {
    local source=$1 target=$2 directory=$release/windows/${1%%/*}
    shift 2
    cmake -S "$windows_sources/$source" -B "$directory" -G Ninja "${mingw_settings[@]}" \
        --log-level=ERROR -Wno-dev -Wno-deprecated --no-warn-unused-cli \
        "-DCMAKE_INSTALL_PREFIX=$windows_prefix" -DBUILD_SHARED_LIBS=OFF "$@" >/dev/null
    cmake --build "$directory" -j "$cores" --target "$target" >"$directory/build.log" ||
        die "$source did not build; see $directory/build.log"
}

build_windows_shaderc() {
    local built=$release/windows/shaderc include=$windows_prefix/include
    cross_build shaderc shaderc_combined -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG' \
        -DSHADERC_SKIP_{TESTS,EXAMPLES,COPYRIGHT_CHECK,INSTALL}=ON -DSPIRV_WERROR=OFF \
        -DSHADERC_ENABLE_WERROR_COMPILE=OFF -DSPIRV_SKIP_EXECUTABLES=ON \
        -DCMAKE_SKIP_INSTALL_RULES=ON \
        "-DSHADERC_THIRD_PARTY_ROOT_DIR=$windows_sources"
    cmake --build "$built" -j "$cores" --target glslang-default-resource-limits >/dev/null
    # shaderc's own installation would build a dozen programs that we do not need.
    mkdir -p "$include/glslang" "$windows_prefix/lib/pkgconfig"
    cp -p "$built/libshaderc/libshaderc_combined.a" "$windows_prefix/lib/"
    cp -p "$built/include/glslang/build_info.h" "$include/glslang/"
    find "$built" -name libglslang-default-resource-limits.a -exec cp -p {} "$windows_prefix/lib/" \;
    cp -rp "$windows_sources"/glslang/{SPIRV,glslang/{Include,MachineIndependent,Public}} \
        "$include/glslang/"
    cp -rp "$windows_sources"/{shaderc/libshaderc,spirv-tools,spirv-headers}/include/. "$include/"
    cmake --build "$built" --target shaderc-pkg-config >/dev/null
    cp -p "$built/shaderc.pc" "$windows_prefix/lib/pkgconfig/"
}

build_windows_libraries() {
    local source
    for source in shaderc glslang spirv-tools spirv-headers libyaml pcre2 libzstd; do
        unpack_debian_source "$windows_suite" "$source" "$windows_sources/$source"
    done
    cross_build libyaml install -DBUILD_TESTING=OFF
    cross_build pcre2 install -DPCRE2_BUILD_{TESTS,PCRE2GREP}=OFF
    cross_build libzstd/build/cmake install -DZSTD_BUILD_{SHARED,PROGRAMS,TESTS}=OFF \
        -DZSTD_{LEGACY,MULTITHREAD}_SUPPORT=OFF
    build_json_and_blake2 "$windows_prefix" -posix
    build_windows_shaderc
}

collect_windows_licences() {
    local directory=$1 file
    collect_licences "$directory" / libxxhash-dev libvulkan-dev libvulkan-volk-dev \
        libcurl4-openssl-dev mingw-w64-common gcc-mingw-w64-base
    for file in shaderc/LICENSE glslang/LICENSE.txt spirv-tools/LICENSE spirv-headers/LICENSE \
        libyaml/License pcre2/LICENCE.md libzstd/LICENSE json-c/COPYING libb2/COPYING; do
        cp "$windows_sources/$file" "$directory/${file%/*}.txt"
    done
}

# A Linux spvgen from the same compiler sources, which Debian 13 has already built.
build_linux_twin() {
    local linux_suite=$windows_suite
    local linux_libraries=(libshaderc-dev glslang-dev spirv-tools spirv-headers
        libyaml-dev libpcre2-dev libzstd-dev libxxhash-dev libjson-c-dev libb2-dev)
    choose_processor x86_64
    work=$release/windows/twin
    build_linux -DSPVGEN_BUILD_TESTS=OFF -DSPVGEN_WITH_{BACKEND,REMOTE_CACHE}=OFF
}

release_windows() {
    local built=$release/windows/build licences=$release/windows/licences matrix=$release/windows
    need "${windows_packages[@]}" g++-mingw-w64-x86-64-posix python3
    build_windows_libraries
    cp -rpu /usr/include/{xxhash.h,volk.h,volk.c,vulkan,vk_video} "$windows_prefix/include/"
    cp -rpu "/usr/include/$(gcc -dumpmachine)/curl" "$windows_prefix/include/"
    collect_windows_licences "$licences"
    choose_fixed_addresses
    start_wine

    configure "$built" "${mingw_settings[@]}" "-DCMAKE_FIND_ROOT_PATH=$windows_prefix" \
        -DSPVGEN_WITH_REMOTE_CACHE=ON -DCMAKE_EXE_LINKER_FLAGS=-static "-DSPVGEN_LICENCES=$licences" \
        "-DCMAKE_CROSSCOMPILING_EMULATOR=$(IFS=';' && echo "${fixed_addresses[*]};wine")"
    build_quietly "$built"
    if x86_64-w64-mingw32-objdump -p "$built/bin/spvgen.exe" | grep 'DLL Name: lib'; then
        die "spvgen.exe needs a DLL that Windows lacks"
    fi
    cpack --config "$built/CPackConfig.cmake" -B "$built/packed" >/dev/null
    mv "$built"/packed/*.zip "$dist/"

    build_linux_twin
    unpack_release windows-x86_64
    check_other_platform "$work/build/bin/spvgen" "${fixed_addresses[*]} wine '$program'"
}

# Cross-builds spvgen's libraries from Debian 13's sources, for the systems that nobody packages
# them for. The caller sets `cross_settings` (CMake's arguments), `cross_prefix` (where to install)
# and `cross_work` (where to build).
# shellcheck shell=bash disable=SC2154 # ./dev shares variables with the files it sources

source "$root/packaging/debian.sh"

source_suite=trixie
sources=$downloads/sources
cross_level=-O2

unpack_sources() {
    local source
    for source in "$@"; do
        unpack_debian_source "$source_suite" "$source" "$sources/$source"
    done
}

# cross_build NAME SOURCE_DIRECTORY TARGET [SETTING...]
cross_build() {
    local name=$1 source=$2 target=$3 directory=$cross_work/$1
    shift 3
    cmake -S "$source" -B "$directory" -G Ninja "${cross_settings[@]}" -DCMAKE_BUILD_TYPE=Release \
        --log-level=ERROR -Wno-dev -Wno-deprecated --no-warn-unused-cli -DBUILD_SHARED_LIBS=OFF \
        "-DCMAKE_INSTALL_PREFIX=$cross_prefix" -DCMAKE_INSTALL_LIBDIR=lib "$@" >/dev/null
    cmake --build "$directory" -j "$cores" --target "$target" >"$directory/build.log" ||
        die "$name did not build; see $directory/build.log"
}

build_json_and_blake2() {
    [[ ! -f $cross_prefix/lib/libb2.a ]] || return 0
    unpack_sources json-c libb2
    cross_build json-c "$sources/json-c" install -DBUILD_{TESTING,APPS}=OFF \
        -DDISABLE_{WERROR,EXTRA_LIBS}=ON
    cross_build blake2 "$root/packaging/blake2" install "-DLIBB2_SOURCE=$sources/libb2"
}

build_shaderc() {
    local built=$cross_work/shaderc include=$cross_prefix/include
    unpack_sources shaderc glslang spirv-tools spirv-headers
    cross_build shaderc "$sources/shaderc" shaderc_combined \
        "-DCMAKE_CXX_FLAGS_RELEASE=$cross_level -DNDEBUG" \
        -DSHADERC_SKIP_{TESTS,EXAMPLES,COPYRIGHT_CHECK,INSTALL}=ON -DSPIRV_WERROR=OFF \
        -DSHADERC_ENABLE_WERROR_COMPILE=OFF -DSPIRV_SKIP_EXECUTABLES=ON \
        -DCMAKE_SKIP_INSTALL_RULES=ON "-DSHADERC_THIRD_PARTY_ROOT_DIR=$sources"
    cmake --build "$built" -j "$cores" --target glslang-default-resource-limits >/dev/null
    # shaderc's own installation would build a dozen programs that we do not need.
    mkdir -p "$include/glslang" "$cross_prefix/lib/pkgconfig"
    cp -p "$built/libshaderc/libshaderc_combined.a" "$cross_prefix/lib/"
    cp -p "$built/include/glslang/build_info.h" "$include/glslang/"
    find "$built" -name libglslang-default-resource-limits.a -exec cp -p {} "$cross_prefix/lib/" \;
    cp -rp "$sources"/glslang/{SPIRV,glslang/{Include,MachineIndependent,Public}} "$include/glslang/"
    cp -rp "$sources"/{shaderc/libshaderc,spirv-tools,spirv-headers}/include/. "$include/"
    cmake --build "$built" --target shaderc-pkg-config >/dev/null
    cp -p "$built/shaderc.pc" "$cross_prefix/lib/pkgconfig/"
}

# All but shaderc. The libraries that are only headers are Debian's, copied so that the cross
# compiler sees nothing else of /usr/include.
build_small_libraries() {
    unpack_sources libyaml pcre2 libzstd
    cross_build libyaml "$sources/libyaml" install -DBUILD_TESTING=OFF
    cross_build pcre2 "$sources/pcre2" install -DPCRE2_BUILD_{TESTS,PCRE2GREP}=OFF
    cross_build libzstd "$sources/libzstd/build/cmake" install \
        -DZSTD_BUILD_{SHARED,PROGRAMS,TESTS}=OFF -DZSTD_{LEGACY,MULTITHREAD}_SUPPORT=OFF
    build_json_and_blake2
    cp -rpu /usr/include/{xxhash.h,volk.h,volk.c,vulkan,vk_video} \
        "/usr/include/$(gcc -dumpmachine)/curl" "$cross_prefix/include/"
}

# collect_source_licences DIRECTORY [INSTALLED_PACKAGE...]
collect_source_licences() {
    local directory=$1 file
    shift
    collect_licences "$directory" / libxxhash-dev libvulkan-dev libvulkan-volk-dev \
        libcurl4-openssl-dev "$@"
    for file in shaderc/LICENSE glslang/LICENSE.txt spirv-tools/LICENSE spirv-headers/LICENSE \
        libyaml/License pcre2/LICENCE.md libzstd/LICENSE json-c/COPYING libb2/COPYING; do
        cp "$sources/$file" "$directory/${file%/*}.txt"
    done
}

# ./dev full: the slow tests, and every configuration besides the default one.
# shellcheck shell=bash disable=SC2154 # ./dev shares variables with the files it sources

source "$root/scripts/bazel.sh"
source "$root/scripts/windows.sh"

full_steps=(
    demo slow address thread current-shaderc current-driver shared
    no-shaderc no-zstd no-backend autocrlf windows clang-cl bazel
)
# These run only when named. They take long, download much, or depend on Debian unstable, which
# changes from day to day.
extra_steps=(address-all editors buildbox)
matrix=$root/build-full

# Unoptimised and without debug information, so that most objects are equal in every
# configuration and come from ccache.
quick_settings=(-DSPVGEN_WERROR=ON -DCMAKE_BUILD_TYPE=Debug
    -DCMAKE_C_FLAGS_DEBUG=-O0 -DCMAKE_CXX_FLAGS_DEBUG=-O0)

# build_variant NAME [SETTING...]
build_variant() {
    local name=$1
    shift
    configure "$matrix/$name" "${quick_settings[@]}" "$@"
    build_quietly "$matrix/$name"
}

build_default() {
    configure "$build" -DSPVGEN_BUILD_TESTS=ON "${settings[@]}"
    build_quietly "$build"
}

# The README's first commands, on a clone of the last commit.
step_demo() {
    local clone=$matrix/demo
    rm -rf "$clone"
    git clone -q "$root" "$clone"
    CCACHE_BASEDIR=$clone "$clone/dev" demo | sed '/^\[[0-9/]*\] /d'
    cmake --install "$clone/build" --prefix "$clone/build/prefix" >/dev/null
    "$clone/build/prefix/bin/spvgen" --version
}

step_slow() {
    need "${cross_packages[@]}" "${build_system_packages[@]}"
    ! has_micromamba || use_packaging_tools
    build_default
    run_tests "$build" -L slow
}

# These start the compiler hundreds of times, along paths that other tests take too.
repetitive='line_endings_utf|cli_(usage|commands|review|excerpts)|remote_cache|cache_store|rebuilds'
repetitive+='|header_names|registry_names|executorch|backend_programs|bench|faults'

step_address_all() {
    build_variant address -DSPVGEN_SANITIZE=address,undefined "-DCMAKE_C_FLAGS_DEBUG=-O1 -g1"
    run_tests "$matrix/address" -LE 'slow|project' "$@"
}

step_address() {
    step_address_all -E "^($repetitive|miscompiles|validation|stage_reflection)$"
}

step_thread() {
    build_variant thread -DSPVGEN_SANITIZE=thread "-DCMAKE_C_FLAGS_DEBUG=-O0 -g1"
    run_tests "$matrix/thread" -L threads -LE slow -E '^remote_cache$'
}

build_with_current_shaderc() {
    has_micromamba || skip_step "the current shaderc comes through micromamba, which is not here"
    install_current_shaderc
    build_variant current-shaderc "-DCMAKE_PREFIX_PATH=$current_shaderc"
    grep -q "SPVGEN_shaderc_INCLUDE_DIR:PATH=$current_shaderc" \
        "$matrix/current-shaderc/CMakeCache.txt" || die "the build chose another shaderc"
}

step_current_shaderc() {
    build_with_current_shaderc
    run_tests "$matrix/current-shaderc" -E "^($repetitive)$" \
        -LE 'slow|base|cache|faults|fuzz|inputs|project|template'
}

# The backend on a lavapipe that has cooperative matrices, under a layer that knows today's rules.
step_current_driver() {
    build_with_current_shaderc
    install_current_driver
    local drivers=("$current_driver"/share/vulkan/icd.d/lvp_icd*.json)
    export VK_DRIVER_FILES=${drivers[0]} VK_LAYER_PATH=$current_driver/share/vulkan/explicit_layer.d
    LD_LIBRARY_PATH=$current_driver/lib run_tests "$matrix/current-shaderc" \
        -R '^backend_(commands|cpp|devices|dispatch|errors|features|specification|startup)$'

    # The same layer on Debian's loader, which is older than the layer's extensions.
    local layer_only=$matrix/current-layer
    mkdir -p "$layer_only"
    ln -sf "$current_driver"/lib/{libVkLayer_khronos_validation.so,libstdc++.so.6} "$layer_only"
    LD_LIBRARY_PATH=$layer_only run_tests "$matrix/current-shaderc" -R '^backend_devices$'
}

step_shared() {
    build_variant shared -DBUILD_SHARED_LIBS=ON
    run_tests "$matrix/shared" -L 'configuration|package'
}

# build_without 'PART...' HEADER...: builds with those parts off, where using their headers is an
# error. The first part names the build.
build_without() {
    local parts header
    read -ra parts <<<"${1^^}"
    local part=${1%% *}
    local hidden=$matrix/hidden/$part
    shift
    for header in "$@"; do
        mkdir -p "$(dirname "$hidden/$header")"
        if [[ ! -f $hidden/$header ]]; then
            echo "#error this header's part is off" >"$hidden/$header"
        fi
    done
    parts=("${parts[@]/#/-DSPVGEN_WITH_}")
    build_variant "no-$part" "${parts[@]/%/=OFF}" \
        "-DCMAKE_C_FLAGS=-I\"$hidden\"" "-DCMAKE_CXX_FLAGS=-I\"$hidden\""
    run_tests "$matrix/no-$part" -L configuration
}

step_no_shaderc() {
    build_without shaderc shaderc/{shaderc.h,shaderc.hpp,env.h,status.h} glslang/build_info.h \
        spirv-tools/{libspirv.h,libspirv.hpp,optimizer.hpp}
}

step_no_zstd() {
    build_without 'zstd profiling simulator' zstd.h zstd_errors.h zdict.h
}

step_no_backend() {
    build_without 'backend remote_cache' curl/curl.h volk.h volk.c \
        vulkan/{vulkan.h,vulkan_core.h,vk_platform.h}
}

# The language server in Neovim, Helix and VS Code in a browser. They get only a loopback network,
# since VS Code's own extensions try to send telemetry.
step_editors() {
    need chromium iproute2
    need_conda "$downloads/editors" nvim=0.12 helix code-server=4.114
    build_default
    mkdir -p "$matrix/editors"
    package_extension "$matrix/editors"
    PATH=$downloads/editors/bin:$PATH SPVGEN_BUILD_DIR=$build SPVGEN_VSIX_DIR=$matrix/editors \
        unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' - \
        pytest-3 -q -p no:cacheprovider "$root/tests/lsp/real_editors.py"
}

# The last commit as git checks it out on Windows.
step_autocrlf() {
    local clone=$matrix/autocrlf
    rm -rf "$clone"
    git clone -q -c core.autocrlf=true "$root" "$clone"
    grep -q $'\r$' "$clone/templates/binary.glsl" || die "the clone has no CRLF"
    "$clone/dev" --help >/dev/null
    root=$clone matrix=$clone/build-full CCACHE_BASEDIR=$clone build_variant default
    run_tests "$clone/build-full/default" -L 'configuration|windows'
}

# full BUILD [STEP...]
full() {
    local build=$1 step
    shift
    if [[ ${1:-} == --list ]]; then
        printf '%s\n' "${full_steps[@]}" "${extra_steps[@]}"
        return
    fi
    for step in "$@"; do
        [[ " ${full_steps[*]} ${extra_steps[*]} " == *" $step "* ]] ||
            die "the steps are: ${full_steps[*]} ${extra_steps[*]}"
    done
    need "${build_packages[@]}" "${driver_packages[@]}" "${test_packages[@]}" "${full_packages[@]}"
    export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache
    export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
    run_steps step "${@:-${full_steps[@]}}"
}

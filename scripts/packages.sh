# What each command of ./dev needs on Debian 12, and how it gets there.
# shellcheck shell=bash disable=SC2034,SC2154 # ./dev shares variables with the files it sources

build_packages=(
    gcc g++ cmake ninja-build
    libshaderc-dev glslang-dev spirv-tools
    libyaml-dev libpcre2-dev libxxhash-dev libzstd-dev libvulkan-dev libvulkan-volk-dev
    libjson-c-dev libb2-dev libcurl4-openssl-dev
)
driver_packages=(mesa-vulkan-drivers)
test_packages=(
    git libcmocka-dev glslc glslang-tools spirv-cross vulkan-validationlayers make nginx-light
    vulkan-tools openssl zsh groff-base python3-pytest python3-jsonschema python3-numpy python3-yaml
)
bench_packages=(glslc python3)
lint_packages=(
    git clang-format clang-tidy mingw-w64-x86-64-dev flake8 mypy shellcheck cmake-format
    lua-check
)
# Quick tests that need clang or ccache are skipped without them.
full_packages=(ccache clang git dpkg-dev file pkgconf)
cross_packages=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
packaging_packages=(python3-pip python3-venv)
build_system_packages=(meson cargo)
windows_packages=(gcc-mingw-w64-x86-64-win32 wine wine64)

downloads=$root/build-downloads
current_shaderc=$downloads/shaderc-2026.3
current_driver=$downloads/lavapipe-26.2

say() {
    printf 'dev: %s\n' "$*" >&2
}

die() {
    say "$@"
    exit 1
}

# Installs those of the given packages that are missing.
need() {
    if ! command -v apt-get >/dev/null; then
        say "without apt-get, you need your system's equivalents of: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        if [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>&1) != installed* ]]; then
            missing+=("$package")
        fi
    done
    if [[ ${#missing[@]} -eq 0 ]]; then
        return
    fi

    if [[ $EUID -ne 0 ]]; then
        as_root=(sudo)
        command -v sudo >/dev/null || die "there is no sudo; as root, install: ${missing[*]}"
    fi
    say "installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    # One unreachable source among several must not stop the installation.
    "${as_root[@]}" apt-get update -qq || say "apt-get update failed; trying with the old lists"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

has_micromamba() {
    command -v micromamba >/dev/null
}

# need_conda PREFIX ARGUMENT...: creates the environment, unless an earlier run finished it.
need_conda() {
    local prefix=$1
    shift
    if [[ ! -f $prefix/.complete ]]; then
        has_micromamba || die "micromamba is needed to install: $*"
        say "installing from conda-forge into $prefix: $*"
        rm -rf "$prefix"
        micromamba create -y -q -p "$prefix" -c conda-forge "$@" >&2
        touch "$prefix/.complete"
    fi
}

install_current_shaderc() {
    need_conda "$current_shaderc" shaderc=2026.3
}

install_current_driver() {
    need_conda "$current_driver" mesa-lavapipe=26.2 libvulkan-loader=1.4.341 \
        vulkan-validation-layers=1.4.341
}

extension=$root/editors/vscode

install_extension_packages() {
    command -v npm >/dev/null || need npm
    if [[ $extension/package-lock.json -nt $extension/node_modules/.package-lock.json ]]; then
        npm --prefix "$extension" ci --silent --ignore-scripts --no-audit --no-fund
    fi
}

# package_extension DIRECTORY: leaves spvgen-VERSION.vsix there.
package_extension() {
    local version
    version=$(grep -m1 -oP '^\s*VERSION \K[0-9.]+' "$root/CMakeLists.txt")
    install_extension_packages
    (
        cd "$extension" || exit
        npm run --silent build
        npm ls --omit=dev --all --parseable | tail -n +2 | while read -r package; do
            printf '\n\n%s, which the extension includes:\n\n' "${package##*/}"
            cat "$package"/[Ll][Ii][Cc][Ee][Nn]*
        done | cat "$root/LICENSE" - >out/LICENSE
        npx --yes @vscode/vsce@3.9.2 package "$version" --no-update-package-json --no-git-tag-version \
            --no-dependencies --allow-missing-repository --skip-license \
            --out "$1/spvgen-$version.vsix"
    )
}

# Puts the program that makes conda packages on PATH.
use_packaging_tools() {
    need "${packaging_packages[@]}"
    need_conda "$downloads/rattler-build" rattler-build=0.63
    PATH=$PATH:$downloads/rattler-build/bin
}

#!/usr/bin/env bash
# Makes the tarball, the Debian package, the wheel and the conda package of a finished Linux build.
#
#     packages.sh BUILD OUTPUT GLIBC [CPACK_ARGUMENT...]
#
# GLIBC is the oldest version that the program runs on. rattler-build must be on PATH.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$1 output=$2 glibc=$3
shift 3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$output"

cpack --config "$build/CPackConfig.cmake" -G 'TGZ;DEB' -B "$scratch" "$@" >"$scratch/log" ||
    { cat "$scratch/log" && exit 1; }
name=$(basename "$scratch"/*.tar.gz .tar.gz)
IFS=- read -r _ version _ processor <<<"$name"
tar -xf "$scratch/$name.tar.gz" -C "$scratch"

python3 -B "$here/wheels.py" "$scratch/$name" "manylinux_${glibc/./_}_$processor" "$scratch" \
    >/dev/null

platform=linux-${processor/x86_64/64}
SPVGEN_VERSION=$version SPVGEN_PREFIX=$scratch/$name SPVGEN_GLIBC=$glibc \
    rattler-build build --recipe "$here/conda.yaml" --target-platform "$platform" \
    --output-dir "$scratch/conda" --package-format conda:9 --test skip >"$scratch/log" 2>&1 ||
    { cat "$scratch/log" && exit 1; }

# A conda package's name does not say its platform; its folder does.
mkdir -p "$output/$platform"
install -m 644 "$scratch/conda/$platform"/*.conda "$output/$platform/"
mv "$scratch"/*.{tar.gz,deb,whl} "$output/"

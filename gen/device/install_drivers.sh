#!/bin/sh
# What `spvgen cost --install` runs. Usage: install_drivers.sh DIRECTORY [ARCHITECTURE]
#
# Unpacks Mesa's Vulkan drivers from Debian unstable, with the shims that stand in for each GPU's
# kernel driver. apt gets a state of its own, so this needs no root and leaves the system alone.
# Then `DIRECTORY/GPU PROGRAM ARGUMENT...` runs a program for which that GPU is the only device.
# The drivers of another architecture run that architecture's programs, under qemu-user.
set -eu

fail() {
    echo "spvgen: error: $*" >&2
    exit 1
}

# Name, driver, shim, and the setting that chooses the chip. Debian builds panfrost only for Arm.
gpus() {
    for id in 630 660 730 740 750 830; do
        echo "adreno-$id freedreno freedreno FD_GPU_ID=$id"
    done
    for id in navi21 navi31; do
        echo "amd-$id radeon amdgpu AMDGPU_GPU_ID=$id"
    done
    echo "nvidia-ga104 nouveau nouveau NOUVEAU_CHIPSET=174"
    echo "apple-m1 asahi asahi"
    echo "mali-g610 panfrost panfrost PAN_GPU_ID=a867"
    echo "mali-g720 panfrost panfrost PAN_GPU_ID=c800:4"
}

command -v apt-get >/dev/null || fail "installing the drivers takes Debian's apt-get"
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
[ -f $keyring ] || fail "$keyring is missing; it is in the package debian-archive-keyring"
# shellcheck disable=SC2016 # apt's own syntax
mirror=${SPVGEN_DEBIAN_MIRROR:-$(apt-get indextargets --no-release-info --format '$(REPO_URI)' |
    grep '/debian/$' | sed -n 1p)}
[ -n "$mirror" ] || fail "apt knows no Debian mirror; name one in SPVGEN_DEBIAN_MIRROR"
native=$(dpkg --print-architecture)
architecture=${2:-$native}

mkdir -p "$1"
cd "$1"
[ -f .spvgen-drivers ] || [ -z "$(ls -A)" ] || fail "$1 holds other files; choose an empty directory"
touch .spvgen-drivers
# Until all is unpacked, an earlier installation stays whole.
work=$(mktemp -d "$PWD/.new.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
mkdir -p "$work/lists/partial" "$work/archives/partial" "$work/empty" "$work/mesa"
touch "$work/status"
echo "deb [signed-by=$keyring] $mirror unstable main" >"$work/sources.list"

# The system's settings name its proxy, which is wanted, and hooks that write to it, which are not.
printf '#clear %s;\n' APT::Update DPkg AptCli APT::Default-Release Acquire::IndexTargets::deb::Contents-deb \
    >"$work/apt.conf"
private_apt() {
    apt-get -qq -c "$work/apt.conf" -o "Dir::State=$work" -o "Dir::State::Lists=$work/lists" \
        -o "Dir::State::status=$work/status" -o "Dir::Cache=$work" -o "Dir::Log=$work" \
        -o "Dir::Cache::Archives=$work/archives" -o "Dir::Etc::SourceList=$work/sources.list" \
        -o "Dir::Etc::SourceParts=$work/empty" -o "Dir::Etc::Preferences=$work/status" \
        -o "Dir::Etc::PreferencesParts=$work/empty" -o "APT::Architecture=$architecture" \
        -o "APT::Architectures=$architecture" -o "APT::Sandbox::User=$(id -un)" \
        -o Acquire::Languages=none -o Debug::NoLocking=true "$@" ||
        fail "cannot fetch the drivers from $mirror"
}

echo "Fetching Mesa from Debian unstable, about 80 MB" >&2
private_apt update --error-on=any
private_apt install --download-only --no-install-recommends mesa-vulkan-drivers mesa-drm-shim
for package in "$work"/archives/*.deb; do
    dpkg-deb --extract "$package" "$work/mesa"
done
version=$(dpkg-deb --field "$work"/archives/mesa-vulkan-drivers_*.deb Version)
[ ! -e .mesa ] || mv .mesa "$work/old"
mv "$work/mesa" .mesa

# These drivers need a newer C library than the system's, so their own loader starts the program.
set -- .mesa/usr/lib/*-linux-gnu/ld-linux-*.so.?
loader=$1
lib=${loader%/*}
emulator=
[ "$architecture" = "$native" ] || emulator="qemu-$(basename "$lib" -linux-gnu) "
echo "Mesa $version is in $PWD, for:"
gpus | while read -r name driver shim setting; do
    manifest=.mesa/usr/share/vulkan/icd.d/${driver}_icd.json
    preload=$lib/lib${shim}_noop_drm_shim.so
    rm -f "$name"
    if [ -f "$manifest" ] && [ -f "$preload" ]; then
        cat >"$name" <<END
#!/bin/sh
here=\${0%/*}
export VK_DRIVER_FILES="\$here/$manifest" VK_LOADER_LAYERS_DISABLE='~implicit~' $setting
exec $emulator"\$here/$loader" --library-path "\$here/$lib" --preload "\$here/$preload" "\$@"
END
        chmod +x "$name"
        echo "  $name"
    fi
done

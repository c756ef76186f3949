# Takes files from other Debian suites than the system's. Nothing is installed: each suite has its
# own apt state under build-downloads/.
# shellcheck shell=bash disable=SC2154 # ./dev shares variables with the files it sources

# debian_apt SUITE ARGUMENT...: apt-get for that suite, from the mirror that the system uses.
debian_apt() {
    local suite=$1 state=$downloads/apt-$1 mirror options
    shift
    options=(-qq "-oDir::Etc::SourceList=$state/sources.list" -oDir::Etc::SourceParts=-
        "-oDir::State::Lists=$state/lists" "-oDir::State::status=$state/status"
        "-oDir::Cache=$state/cache" "-oAPT::Architectures=amd64,arm64" -oAcquire::Languages=none
        "-oAPT::Sandbox::User=$(id -un)")
    if [[ ! -f $state/status ]]; then
        # shellcheck disable=SC2016 # apt's own syntax
        mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
        [[ $mirror ]] || die "apt knows no Debian mirror; run apt-get update"
        mkdir -p "$state/lists/partial" "$state/cache"
        printf "%s [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s %s main\n" \
            deb "$mirror" "$suite" deb-src "$mirror" "$suite" >"$state/sources.list"
        apt-get "${options[@]}" -oDir::State::status=/dev/null update --error-on=any
        touch "$state/status"
    fi
    apt-get "${options[@]}" "$@"
}

# unpack_debian_packages SUITE ARCHITECTURE DIRECTORY PACKAGE...
unpack_debian_packages() {
    local suite=$1 architecture=$2 directory=$3 package
    shift 3
    mkdir -p "$directory/packages"
    (cd "$directory/packages" && debian_apt "$suite" download "-oAPT::Architecture=$architecture" "$@")
    for package in "$directory"/packages/*.deb; do
        dpkg-deb --extract "$package" "$directory"
    done
}

# unpack_debian_source SUITE SOURCE DIRECTORY: the makers' own archive, checked by apt.
unpack_debian_source() {
    local suite=$1 source=$2 directory=$3
    if [[ ! -d $directory ]]; then
        rm -rf "$directory.part"
        mkdir -p "$directory.part"
        (
            cd "$directory.part" || exit
            debian_apt "$suite" source --download-only --tar-only --only-source "$source" >/dev/null
            tar -xf ./*.orig.tar.?z --strip-components=1
        )
        mv "$directory.part" "$directory"
    fi
}

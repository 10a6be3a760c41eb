# What the scripts in tools/ share: messages, Debian packages and the build. Source it from bash.
# shellcheck shell=bash

# The top of the source tree.
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
GCC_VERSION=16
CMAKE_VERSION=4.4

# Progress goes to standard error, so that a script's results can be piped.
say() {
    printf '== %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

# as_root COMMAND...
as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo -- "$@"
    else
        die "this needs root, and there is no sudo: $*"
    fi
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output status=0
    output=$("$@" 2>&1) || status=$?
    ((status == 0)) || printf '%s\n' "$output" >&2
    return "$status"
}

# apt_get_in TREE ARGUMENT...
apt_get_in() {
    local enter=()
    [[ $1 == / ]] || enter=(chroot "$1")
    shift
    quietly as_root "${enter[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -y -o DPkg::Lock::Timeout=300 "$@" </dev/null
}

# is_installed PACKAGE [DPKG_OPTION...]
is_installed() {
    [[ $(dpkg-query "${@:2}" -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

# forbid_services TREE: packages that are installed there start no daemon.
forbid_services() {
    printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin "$1/usr/sbin/policy-rc.d"
}

# install_without_services PACKAGE...: the tests start servers of their own, so one that comes with
# these packages runs neither now nor after a reboot. An operator's own policy is left alone.
install_without_services() (
    if [[ ! -e /usr/sbin/policy-rc.d ]]; then
        trap 'as_root rm -f /usr/sbin/policy-rc.d' EXIT
        forbid_services ""
    fi
    local before service
    before=$(printf '%s\n' /etc/init.d/*)
    apt_get_in / install --no-install-recommends "$@" || return
    for service in /etc/init.d/{dovecot,prometheus}; do
        [[ ! -e $service ]] || grep -qxF "$service" <<<"$before" ||
            quietly as_root update-rc.d "${service##*/}" disable
    done
)

# install_packages PACKAGE...: installs those that are missing. With none missing it needs
# neither root nor a network.
install_packages() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        say "This is not Debian, so nothing is installed. You need the equivalents of: $*"
        return
    fi
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    say "Installing ${missing[*]}"
    apt_get_in / update || die "apt-get update failed"
    install_without_services "${missing[@]}" || die "cannot install ${missing[*]}"
}

# install_groups GROUP...: installs what is missing of those groups of packages.txt.
install_groups() {
    local group listed packages=()
    for group; do
        read -ra listed < <(sed -n "s/^$group //p" "$ROOT/tools/lib/packages.txt" | xargs)
        ((${#listed[@]} > 0)) || die "tools/lib/packages.txt has no group '$group'"
        packages+=("${listed[@]}")
    done
    install_packages "${packages[@]}"
    [[ " $* " != *" build "* ]] || find_toolchain
}

# bootstrap SUITE DIR: makes a minimal Debian tree if it is missing. It is made under another
# name, so that one that was cut short is never used.
bootstrap() {
    local suite=$1 tree=$2 partial=$2.partial
    [[ ! -d $tree ]] || return 0
    say "Setting up Debian $suite in $tree"
    install_packages debootstrap
    as_root rm -rf --one-file-system "$partial"
    quietly as_root debootstrap --variant=minbase "$suite" "$partial" || die "debootstrap failed"
    as_root mv "$partial" "$tree"
}

# conda_install NAME PACKAGE...: from conda-forge into .cache/NAME. Fails if there is no micromamba.
conda_install() {
    command -v micromamba >/dev/null || return
    say "Installing ${*:2} in $ROOT/.cache/$1"
    quietly micromamba create --yes --prefix "$ROOT/.cache/$1" --channel conda-forge "${@:2}"
}

# find_conda_tool PROGRAM PACKAGE...: for what Debian 12 lacks. Puts the program in PATH, from
# conda-forge if need be. Fails if it is not there and neither is micromamba.
find_conda_tool() {
    PATH+=:$ROOT/.cache/$1/bin
    command -v "$1" >/dev/null || conda_install "$@"
    command -v "$1" >/dev/null
}

# is_at_least PROGRAM VERSION: by the first line of its --version.
is_at_least() {
    local found
    found=$("$1" --version 2>/dev/null | sed -En '1s/.* ([0-9]+\.[0-9.]+).*/\1/p') &&
        [[ -n $found ]] && printf '%s\n' "$2" "$found" | sort --check=quiet --version-sort
}

# conda-forge's GCC builds for conda's own libraries, so it is pointed at the system's. Only its
# sanitizers stay where they are.
install_gcc() {
    local prefix=$ROOT/.cache/gcc machine platform name
    machine=$(uname -m)
    platform=linux-${machine/x86_64/64}
    conda_install gcc {gcc,gxx}"_impl_$platform=$GCC_VERSION" || return
    sed -i 's/%{!static:-rpath /%{%:sanitize(address):-rpath /' "$prefix"/lib/gcc/*/*/specs
    mkdir -p "$prefix/wrappers"
    for name in cc:gcc gcc:gcc c++:g++; do
        printf '#!/usr/bin/env bash\nexec %q --sysroot=/ "$@"\n' \
            "$prefix/bin/$machine-conda-linux-gnu-${name#*:}" |
            install -m 755 /dev/stdin "$prefix/wrappers/${name%:*}"
    done
}

# Its bin/ also has the programs of its dependencies, such as openssl, which stay out of PATH.
install_cmake() {
    conda_install cmake "cmake>=$CMAKE_VERSION" || return
    mkdir -p "$ROOT/.cache/cmake/wrappers"
    ln -sf ../bin/{cmake,cpack,ctest} "$ROOT/.cache/cmake/wrappers"
}

# Puts GCC and CMake in PATH, from conda-forge if those there are too old, as Debian 12's are.
find_toolchain() {
    local remedy="or micromamba to install it; see docs/install.md"
    PATH=$ROOT/.cache/gcc/wrappers:$ROOT/.cache/cmake/wrappers:$PATH
    [[ -n ${CC:-} ]] || is_at_least c++ "$GCC_VERSION" || install_gcc ||
        die "this needs GCC $GCC_VERSION, $remedy"
    is_at_least cmake "$CMAKE_VERSION" || install_cmake ||
        die "this needs CMake $CMAKE_VERSION, $remedy"
    hash -r
}

# A TCP port on 127.0.0.1 that nothing uses now.
free_port() {
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# configure DIR [CMAKE_OPTION...]: a directory that exists keeps its generator.
configure() {
    local dir=$1 generator=()
    shift
    [[ -e $dir/CMakeCache.txt ]] || generator=(-G Ninja)
    quietly cmake -S "$ROOT" -B "$dir" "${generator[@]}" "$@" || die "cannot configure $dir"
}

# build DIR [TARGET...]: builds those targets, or the default ones.
build() {
    local dir=$1
    shift
    cmake --build "$dir" --parallel "$(nproc)" ${1:+--target} "$@" >&2 || die "the build failed"
}

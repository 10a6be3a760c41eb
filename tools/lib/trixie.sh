# A Debian 13 tree, which is where Dovecot 2.4 comes from. Source it after common.sh.
# shellcheck shell=bash

# make_trixie DIR PACKAGE...: makes the tree if it is missing, and installs what it lacks. A new
# tree is made under another name, so that one that was cut short is never used.
make_trixie() {
    local tree=$1 partial=$1.partial package missing=()
    shift
    if [[ ! -d $tree ]]; then
        say "Setting up Debian 13 in $tree"
        install_packages debootstrap
        as_root rm -rf --one-file-system "$partial"
        quietly as_root debootstrap --variant=minbase trixie "$partial" || die "debootstrap failed"
        as_root mv "$partial" "$tree"
    fi
    for package; do
        is_installed "$package" --admindir="$tree/var/lib/dpkg" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    say "Installing ${missing[*]} in $tree"
    forbid_services "$tree"
    apt_get_in "$tree" update || die "apt-get update failed in $tree"
    apt_get_in "$tree" install --no-install-recommends "${missing[@]}" ||
        die "cannot install ${missing[*]} in $tree"
}

# A Debian 13 tree, which is where Dovecot 2.4 comes from. Source it after common.sh.
# shellcheck shell=bash

DOVECOT_PACKAGES=(dovecot-core dovecot-dev dovecot-flatcurve dovecot-imapd dovecot-lmtpd)

# make_dovecot_tree TREE: makes the tree if it is missing, and installs what it lacks.
make_dovecot_tree() {
    local tree=$1 package missing=()
    bootstrap trixie "$tree"
    for package in "${DOVECOT_PACKAGES[@]}"; do
        is_installed "$package" --admindir="$tree/var/lib/dpkg" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    say "Installing ${missing[*]} in $tree"
    forbid_services "$tree"
    apt_get_in "$tree" update || die "apt-get update failed in $tree"
    apt_get_in "$tree" install --no-install-recommends "${missing[@]}" ||
        die "cannot install ${missing[*]} in $tree"
}

# install_plugin TREE: builds our plugin against the tree's headers, and installs it there.
install_plugin() {
    local tree=$1 dir=$ROOT/build-dovecot-2.4
    configure "$dir" -DBUILD_TESTING=OFF -DDOVECOT_INCLUDE_DIR="$tree/usr/include/dovecot"
    build "$dir" fts_mailseek
    quietly as_root env DESTDIR="$tree" cmake --install "$dir" --component dovecot ||
        die "cannot install the plugin in $tree"
}

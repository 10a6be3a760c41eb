#!/bin/bash
# Installs the programs from a build tree, and checks what comes with them against the sources.
set -euo pipefail

build=$1
source_dir=$(dirname "$0")/../..
prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT

fail() {
    echo "$*" >&2
    exit 1
}

install_programs() {
    "$CMAKE" --install "$build" --prefix "$prefix" --component programs >/dev/null
}

# offered WORD...: what a tab offers for the last word.
offered() {
    COMP_WORDS=("$@")
    COMP_CWORD=$(($# - 1))
    _mailseek "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    printf '%s\n' "${COMPREPLY[@]}" | sort -u
}

# names FILE PATTERN: the names in the table rows that start with the pattern.
names() {
    sed -nE "s/^ +$2\{\"([a-z -]+)\", .*/\1/p" "$source_dir/$1" | sort -u
}

check_completion() {
    # shellcheck source=deploy/completion/mailseek.bash
    source "$prefix/share/bash-completion/completions/mailseek"
    diff <(offered mailseek --) <(printf -- '--%s\n' "${options[@]}") ||
        fail "the options that --help gives the completion (<) are not the CLI's (>)"
    diff <(_mailseek_verbs mailseek | sort -u) <(names tools/cli/verbs.c '') ||
        fail "the verbs that --help gives the completion (<) are not the CLI's (>)"
    [[ $(offered mailseek -u user1 opt) == optimize ]] || fail "no verb after an option"
    [[ $(offered mailseek user d) == delete ]] || fail "no second word of a verb"
    [[ $(offered mailseek search --sort d) == date ]] || fail "no value of an option"
    [[ -z $(offered mailseek search s)$(offered mailseek -u s) ]] || fail "a verb out of place"
    [[ $(offered mailseekd --ch) == --check-config ]] || fail "no option of the daemon"
}

# page_has PAGE TEXT...
page_has() {
    local page text
    page=$(zcat "$prefix/share/man/man${1##*.}/$1.gz" | sed 's/\\-/-/g')
    for text in "${@:2}"; do
        [[ $page == *"$text"* ]] || fail "$1 lacks $text"
    done
}

check_manual_pages() {
    page_has mailseek.1 "${options[@]/#/--}"
    mapfile -t daemon_options < <(offered mailseekd --)
    page_has mailseekd.8 "${daemon_options[@]}" SIGHUP
    page_has mailseek.yaml.5 fts_engine fts_mail_location
}

check_service() {
    local config=$prefix/etc/mailseek/mailseek.yaml command
    read -ra command < <(sed -n 's/^ExecStart=//p' "$prefix/lib/systemd/system/mailseek.service")
    [[ $("${command[@]}" --check-config) == "$config: OK" ]] || fail "the unit's command fails"
    echo '# edited' >>"$config"
    install_programs
    grep -q edited "$config" || fail "a second install replaced the configuration"
}

install_programs
PATH=$prefix/bin:$PATH
mapfile -t options < <(names tools/cli/arguments.c '\[OPTION_\w+\] = ')
check_completion
check_manual_pages
check_service

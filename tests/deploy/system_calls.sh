#!/bin/bash
# Checks that the unit's sandbox allows all that a trace by `strace -f` shows.
set -euo pipefail
# shellcheck source=tools/lib/common.sh
source "$(dirname "$0")/../../tools/lib/common.sh"

trace=$1

setting() {
    sed -n "s/^$1=//p" "$ROOT/deploy/systemd/mailseek.service.in"
}

# calls_of NAME: of a call or a group.
calls_of() {
    [[ $1 == @* ]] || { echo "$1" && return; }
    local member
    for member in $(systemd-analyze syscall-filter "$1" | sed -n 's/^ \+\([^ #]\)/\1/p'); do
        calls_of "$member"
    done
}

declare -A allowed
for entry in $(setting SystemCallFilter); do
    for call in $(calls_of "${entry#\~}"); do
        [[ $entry == \~* ]] && allowed[$call]=false || allowed[$call]=true
    done
done

mapfile -t calls < <(sed -nE 's/^[0-9]+ +(\w+)\(.*/\1/p' "$trace" | sort -u)
grep -q 'execve(".*/pdftotext"' "$trace" || die "the trace does not reach the decoder"
for call in "${calls[@]}"; do
    ${allowed[$call]:-false} || die "SystemCallFilter forbids $call"
done
! grep -oE 'socket(pair)?\(AF_\w+' "$trace" |
    grep -vwFf <(setting RestrictAddressFamilies | xargs -n 1) ||
    die "RestrictAddressFamilies forbids that"
! grep -E 'PROT_WRITE\|PROT_EXEC|mprotect\(.*PROT_EXEC' "$trace" ||
    die "MemoryDenyWriteExecute forbids that"
say "The unit allows all ${#calls[@]} system calls in the trace"

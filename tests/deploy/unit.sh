#!/bin/bash
# Installs the programs from the build tree that is given, and has systemd judge the unit.
set -euo pipefail
# shellcheck source=tools/lib/common.sh
source "$(dirname "$0")/../../tools/lib/common.sh"

MAX_EXPOSURE=20 # of 100

prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT
unit=$prefix/lib/systemd/system/mailseek.service
quietly cmake --install "$1" --prefix "$prefix" --component programs

# An unknown setting is only a warning.
complaints=$(systemd-analyze verify --man=no "$unit" 2>&1) || die "$complaints"
[[ $complaints != *mailseek* ]] || die "$complaints"
quietly systemd-analyze security --offline=true --threshold=$MAX_EXPOSURE "$unit"

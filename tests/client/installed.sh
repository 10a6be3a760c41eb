#!/bin/bash
# Installs libmailseek from a build tree, and checks it as a mail server's build would meet it.
set -euo pipefail

build=$1
examples=$(dirname "$0")/../../examples
max_bytes=64000
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

fail() {
    echo "$*" >&2
    exit 1
}

for component in library development; do
    "$CMAKE" --install "$build" --prefix "$root/usr" --component "$component" --strip >/dev/null
done
library=$(find "$root" -name libmailseek.so.0)
header=$(find "$root" -name mailseek.h)

bytes=$(stat -L -c %s "$library")
echo "libmailseek is $bytes bytes, stripped"
((bytes < max_bytes)) || fail "that is not under $max_bytes"

needed=$(objdump -p "$library" | awk '$1 == "NEEDED" && $2 !~ /^(libc\.|libpthread\.|ld-)/')
[[ -z $needed ]] || fail "it needs more than libc: $needed"

diff <(nm -D --defined-only "$library" | awk '{ print $3 }' | sort) \
    <("$CC" -E -P "$header" | grep -oE '\bmailseek_[a-z_]+\(' | tr -d '(' | sort) ||
    fail "its exports (<) are not the header's functions (>)"

export PKG_CONFIG_LIBDIR=${library%/*}/pkgconfig
read -ra flags <<<"$(pkg-config --cflags --libs mailseek)"
"$CC" -std=c99 -Wall -Wextra -pedantic -Werror "$examples/imap_search.c" "${flags[@]}" -o "$root/c"
"$CXX" -Wall -Wextra -pedantic -Werror -x c++ - "${flags[@]}" -o "$root/c++" <<'END'
#include <mailseek.h>
#include <cstdio>
int main()
{
    struct mailseek_options options = MAILSEEK_OPTIONS_INIT;
    struct mailseek_search search = MAILSEEK_SEARCH_INIT;
    return options.size == 0 || search.size == 0 || std::puts(mailseek_version()) < 0;
}
END
version=$(LD_LIBRARY_PATH=${library%/*} "$root/c++")
[[ $version == "$(pkg-config --modversion mailseek)" ]] || fail "mailseek.pc is not for $version"

cat >"$root/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 4.4)
project(consumer C)
find_package(mailseek $version REQUIRED)
add_executable(consumer "$(realpath "$examples")/imap_search.c")
target_link_libraries(consumer mailseek::mailseek)
END
"$CMAKE" -S "$root" -B "$root/build" -G Ninja -DCMAKE_PREFIX_PATH="$root/usr" >/dev/null
"$CMAKE" --build "$root/build" >/dev/null

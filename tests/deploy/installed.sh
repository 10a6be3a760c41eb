#!/bin/bash
# Installs the packages in /packages and runs the main job with them. tools/test-release runs it
# as root in a throwaway Debian tree, with its own mounts and processes; run it nowhere else.
set -euo pipefail
# shellcheck source=tools/lib/common.sh
source "$(dirname "$0")/../../tools/lib/common.sh"

PORT=$1 # a free one
CONFIG=/etc/mailseek/mailseek.yaml
MAIL_USER=user1@example.org
MAILDIR=/var/vmail/example.org/user1/Maildir
LOG=/tmp/daemon.log

install_debs() {
    apt_get_in / install --no-install-recommends --reinstall "$@"
}

make_mail() {
    quietly adduser --system --group --no-create-home vmail
    mkdir -p "${MAILDIR%/*}"
    cp -r "$ROOT/tools/sample-mail" $MAILDIR
    mv $MAILDIR/Travel $MAILDIR/.Travel
    cat >$MAILDIR/cur/pdf.eml <<'END'
Subject: Scan
Content-Type: application/pdf

%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 38>> stream
BT /F 12 Tf 9 9 Td (qui) Tj (nce) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
END
    chmod -R go= /var/vmail
}

make_credentials() {
    openssl rand -hex 32 >/etc/mailseek/secret
    quietly openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost \
        -addext subjectAltName=DNS:localhost -keyout /etc/mailseek/key -out /etc/mailseek/cert
    chown mailseek /etc/mailseek/{secret,key}
    chmod 0600 /etc/mailseek/{secret,key}
}

# configure_with KEY_AND_VALUE...: the sample with those lines, in place of its engine.
configure_with() {
    grep -v fts_engine /usr/share/doc/mailseek/config/mailseek.yaml >$CONFIG
    printf '  %s\n' "$@" >>$CONFIG
}

# Runs the daemon as the unit and the chart do: it can write to two directories and no other.
confined() {
    install -d -o mailseek -g mailseek /run/mailseek
    # shellcheck disable=SC2016
    exec unshare --mount sh -ec '
        for dir in /var/lib/mailseek /run/mailseek; do mount --bind $dir $dir; done
        mount -o remount,bind,ro /
        exec setpriv --reuid mailseek --regid mailseek --init-groups --no-new-privs \
            --bounding-set -all "$@"' - "$@"
}

# assert_hits COUNT QUERY
assert_hits() {
    local count
    count=$(mailseek -c $CONFIG search -u $MAIL_USER --count -- "$2")
    ((count == $1)) || die "$2 has $count hits, not $1"
}

# main_job OWNER COMMAND...: the command starts the daemon.
main_job() {
    local owner=$1 job pid
    shift
    chown -R "$owner:" /var/vmail
    : >$LOG
    "$@" 2>>$LOG &
    job=$!
    timeout 30 sh -c "until grep -q listening $LOG; do sleep 0.1; done" || die "$(cat $LOG)"
    # The supervisor, which is older than its workers and may be the child of strace.
    pid=$(pidof mailseekd | xargs -n 1 | sort -n | sed -n 1p)

    mailseek -c $CONFIG index -u $MAIL_USER
    assert_hits 2 '"due date"'
    kill -HUP "$pid"
    mailseek -c $CONFIG optimize -u $MAIL_USER
    mailseek -c $CONFIG check -u $MAIL_USER
    assert_hits 2 '東京 OR 酒店'
    assert_hits 1 quince
    kill "$pid"
    wait $job
    # Under strace the decoder can be slow enough for its work to be put off.
    ! grep -E '^\S+ (warn|error) ' $LOG | grep -v 'decoder is slow' || die "the daemon complained"
    [[ -z $(find /var/lib/mailseek ! -user "$owner") ]] || die "not all files are $owner's"
}

# Before any other package can bring what this one lacks.
check_daemon() {
    install_debs /packages/mailseek_*.deb openssl strace
    [[ -L /etc/systemd/system/multi-user.target.wants/mailseek.service ]] || die "not enabled"
    make_mail
    make_credentials
    local start
    read -ra start < <(sed -n 's/^ExecStart=//p' /usr/lib/systemd/system/mailseek.service)

    say "As the unit starts it, under strace"
    configure_with 'fts_engine: lmdb' 'fts_decoder_driver: builtin' 'fts_listen_group: mailseek'
    main_job mailseek confined strace -f -o /var/lib/mailseek/trace.lmdb "${start[@]}"
    # The other engine, which reads the language models, as a replica with every guard.
    configure_with 'fts_engine: flatcurve' 'fts_decoder_driver: builtin' 'languages: [en, de]' \
        'language_filters: [lowercase, snowball, stopwords]' \
        "fts_listen: localhost:$PORT" "fts_replicas: localhost:$PORT" 'fts_replica: 0' \
        'fts_secret_file: /etc/mailseek/secret' 'fts_tls_key: /etc/mailseek/key' \
        fts_tls_{cert,ca}': /etc/mailseek/cert'
    main_job mailseek confined strace -f -o /var/lib/mailseek/trace.flatcurve "${start[@]}"
    cat /var/lib/mailseek/trace.* >/trace

    say "Started as root"
    rm -r /var/lib/mailseek /run/mailseek
    configure_with 'fts_engine: lmdb' 'fts_decoder_driver: builtin' 'fts_run_as: vmail'
    main_job vmail "${start[@]}"

    # The check loads libcurl, and connects to nothing.
    configure_with 'fts_engine: lmdb' 'fts_decoder_driver: tika' \
        'fts_decoder_tika_url: http://127.0.0.1:9998'
    "${start[@]}" --check-config
}

check_upgrade_and_purge() {
    install_debs /packages/mailseek_*.deb
    grep -q tika $CONFIG || die "an upgrade replaced the configuration"
    [[ $(stat -c %U /var/lib/mailseek) == vmail ]] || die "an upgrade took the indexes over"
    apt_get_in / purge mailseek
    [[ ! -e $CONFIG && -d /var/lib/mailseek/users ]] || die "a purge removed the wrong files"
    [[ -z $(find /etc/systemd -name 'mailseek*') ]] || die "a purge left the unit enabled"
}

check_library() {
    install_debs /packages/libmailseek*.deb gcc libc6-dev pkgconf
    local flags
    read -ra flags < <(pkg-config --cflags --libs mailseek)
    gcc "$ROOT/examples/imap_search.c" "${flags[@]}" -o /tmp/imap_search
    [[ $(ldd /tmp/imap_search) == *'libmailseek.so.0 => /'* ]] || die "the library is not found"
}

# Dovecot refuses to load a plugin that was built for another ABI.
check_plugin() {
    install_debs /packages/dovecot-fts-mailseek_*.deb
    local log
    log=$(doveadm -D -o mail_plugins='fts fts_mailseek' -o mail_location=maildir:/tmp/empty \
        -o mail_uid=vmail -o mail_gid=vmail -o first_valid_uid=1 mailbox list 2>&1) || die "$log"
    [[ $log == *'Module loaded: '*lib21_fts_mailseek_plugin.so* ]] || die "$log"
}

[[ -d /packages ]] || die "this is for tools/test-release to run"
export USER=root
apt_get_in / update
check_daemon
check_upgrade_and_purge
check_library
check_plugin

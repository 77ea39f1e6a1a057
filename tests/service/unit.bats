#!/usr/bin/env bats
# The gateway under the package's systemd unit.
load ../e2e/common
load ../e2e/gateway

UNIT=sbx-net-proxy

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    rm -rf /etc/sbx-net /etc/default/$UNIT /etc/systemd/system/$UNIT.service.d /var/lib/private/sbx-net/logs
    export LOGS=/var/lib/sbx-net/logs
    ALLOWLIST=/etc/sbx-net/allowlist
    systemctl daemon-reload
}

teardown() {
    [[ ${BATS_TEST_COMPLETED-} ]] || journalctl --no-pager --lines 20 --unit $UNIT
    systemctl stop $UNIT
    systemctl reset-failed
}

start_unit() {
    (($# == 0)) || write /etc/default/$UNIT "OPTIONS=$*"
    systemctl start $UNIT
    eventually logged '.event == "start"'
}

property() {
    systemctl show --value --property "$1" $UNIT
}

property_is() {
    [[ $(property "$1") == "$2" ]]
}

status_of() {
    curl -s -x 127.0.0.1:3128 -o /dev/null -w '%{http_code}' "$@" || true
}

answers() {
    [[ $(status_of "${@:2}") == "$1" ]]
}

@test "the unit is installed but off, starts with no configuration, and follows a new allowlist" {
    run -1 systemctl is-enabled $UNIT
    said disabled
    same "$(systemd-analyze verify $UNIT.service 2>&1)" ''
    start_unit
    same "$(status_of http://good.test/)" 403
    write "$ALLOWLIST" good.test
    eventually answers 200 https://good.test/
    same "$(status_of http://bad.test/)" 403
    same "$(curl -s --socks5-hostname 127.0.0.1:3128 http://good.test/)" hello
    systemctl stop $UNIT
    same "$(property Result) $(records '.event == "exit"' .status)" 'success 0'
}

@test "workers inspect with a CA whose key only root can read, and serve metrics" {
    write "$ALLOWLIST" 'good.test read-only'
    make_ca ca
    install -m 644 ca.pem /etc/sbx-net/
    install -m 600 ca.key /etc/sbx-net/
    write /etc/systemd/system/$UNIT.service.d/override.conf '[Service]' LoadCredential=ca.key:/etc/sbx-net/ca.key
    systemctl daemon-reload
    start_unit --listen 127.0.0.1:3128 --workers 3 --metrics 127.0.0.1:9090 \
        --ca /etc/sbx-net/ca.pem --ca-key /run/credentials/$UNIT.service/ca.key
    for version in --http1.1 --http2; do
        same "$(status_of $version --cacert ca.pem https://good.test/)" 200
        same "$(status_of $version --cacert ca.pem -d x https://good.test/)" 403
    done
    same "$(metric workers) $(metric 'requests_total{verdict="deny",reason="restricted"}')" '3 2'
    curl -sf 127.0.0.1:9090/health

    write "$ALLOWLIST" 'good.test methods=GET,POST'
    eventually logged '.event == "reload" and .outcome == "applied"'
    eventually answers 200 --cacert ca.pem -d x https://good.test/
}

@test "a worker has no privileges, and adds its own seccomp filter to the unit's" {
    start_unit
    filters() { awk '$1 == "Seccomp_filters:" { print $2 }' "/proc/$1/status"; }
    (($(filters "$(proxy_pid)") > $(filters "$(property MainPID)")))
    grep -qP '^CapEff:\t0+$' "/proc/$(proxy_pid)/status"
    (($(ps -o uid= "$(proxy_pid)") != 0))
    same "$(cat "/proc/$(proxy_pid)/attr/current")" 'sbx-net (unconfined)'
}

@test "another host is served only if --client names it" {
    from_outside() { ip netns exec internet curl -sf -x 203.0.113.2:3128 http://good.test/; }
    start_unit --listen 0.0.0.0:3128 --client 10.1.0.0/16 --allow good.test
    fails from_outside
    write /etc/default/$UNIT 'OPTIONS=--listen 0.0.0.0:3128 --client 203.0.113.0/24 --allow good.test'
    systemctl restart $UNIT
    eventually from_outside
}

@test "the unit restarts after a worker's death, but not after a mistake in its options" {
    start_unit --listen 127.0.0.1:3128 --workers 2 --allow good.test
    kill -KILL "$(proxy_pid)"
    eventually property_is NRestarts 1
    eventually answers 200 http://good.test/

    write /etc/default/$UNIT 'OPTIONS=--listen nowhere'
    systemctl restart $UNIT || true
    eventually property_is ActiveState failed
    same "$(property ExecMainStatus) $(property NRestarts)" '2 0'
}

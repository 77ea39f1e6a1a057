#!/usr/bin/env bats
# Browsers do not know the test network's authority, so only an inspected host can be trusted.
export TEST_SECONDS=180
load ../e2e/common

CHROMIUM=(chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --dump-dom)
FIREFOX='timeout 60 firefox-esr --headless --screenshot /tmp/page.png'

# Runs sbx-net on a machine whose /etc has the files of ~/etc too.
box_with_etc() {
    mkdir -p ~/host
    unshare -rm sh -ec 'mount --rbind /etc ~/host; mount -t tmpfs tmpfs /etc; cp -a ~/etc/. /etc
        for path in ~/host/*; do test -e "/etc/${path##*/}" || ln -s "$path" /etc; done
        exec unshare --map-user=4242 --map-group=4242 sbx-net run "$@"' - "$@"
}

@test "Chromium trusts the run's authority" {
    run -0 box --allow 'good.test inspect' -- "${CHROMIUM[@]}" https://good.test/
    said 'hello from good.test'
    run box --allow good.test -- "${CHROMIUM[@]}" https://good.test/
    said ERR_CERT_AUTHORITY_INVALID
}

@test "Chromium keeps the authorities and other policies of the host" {
    write ~/etc/chromium/policies/managed/company.json \
        "{\"CACertificates\": [\"$(grep -v - /mnt/etc/cert.pem | tr -d '\n')\"], \"URLBlocklist\": [\"bad.test\"]}"
    options=(--allow 'good.test inspect' --allow dual.test --allow bad.test)
    for host in good.test dual.test; do
        run -0 box_with_etc "${options[@]}" -- "${CHROMIUM[@]}" https://$host/
        said "hello from $host"
    done
    run box_with_etc "${options[@]}" -- "${CHROMIUM[@]}" https://bad.test/
    [[ $output != *'hello from'* ]]
    exits 1 grep bad.test /mnt/logs/web
}

@test "Firefox trusts the run's authority" {
    box --allow 'good.test inspect' -- sh -c "$FIREFOX https://good.test/inspected"
    logged '.event == "request" and .path == "/inspected"'
    box --allow good.test -- sh -c "${FIREFOX/60/10} https://good.test/plain; true"
    logged '.host == "good.test" and .port == 443'
    exits 1 grep /plain /mnt/logs/web
}

@test "Firefox keeps the authorities of the host's policies" {
    write ~/etc/firefox/policies/policies.json '{"policies": {"Certificates": {"Install": ["/mnt/etc/cert.pem"]}}}'
    for host in good.test dual.test; do
        box_with_etc --allow 'good.test inspect' --allow dual.test -- sh -c "$FIREFOX https://$host/from-$host"
        grep -q /from-$host /mnt/logs/web
    done
}

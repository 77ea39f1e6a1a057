#!/usr/bin/env bats
# `sbx-net proxy` inspects with its operator's certificate authority.
load common
load gateway
load secure

status_of() {
    curl -s -x 127.0.0.1:3128 --cacert ~/project/root.pem -o /dev/null -w '%{http_code} ' "$@"
}

@test "with an RSA intermediate, read-only, push= and paths hold for outside clients, also after an edit" {
    make_ca root
    make_ca signer -newkey rsa:2048 -CA root.pem -CAkey root.key
    write "$ALLOWLIST" good.test:9443
    start_proxy --listen 127.0.0.1:3128 --workers 2 --metrics 127.0.0.1:9090 \
        --ca <(cat signer.pem root.pem) --ca-key <(cat signer.key)
    curl -sf -x 127.0.0.1:3128 -d x "$GOOD/tunnelled"
    for pid in "${STARTED[0]}" $(pgrep -x 'sbx-net proxy'); do
        run -1 cat "/proc/$pid/maps"
        said 'Permission denied'
    done
    name=${HOME##*/}
    write "$ALLOWLIST" "good.test:9443 read-only push=$name:agent/*" 'a.good.test methods=GET path=/'
    eventually logged '.event == "reload" and .outcome == "applied"'
    for version in $VERSIONS; do
        same "$(status_of "$version" "$GOOD/a"; status_of "$version" -d x "$GOOD/no")" '200 403 '
    done
    same "$(status_of https://a.good.test/; status_of https://a.good.test/large)" '200 403 '
    same "$(seen .target | xargs)" '/tunnelled /a /a'
    same "$(metric 'requests_total{verdict="allow",reason="rule"}') $(metric 'requests_total{verdict="deny",reason="restricted"}')" '3 3'
    same "$(metric ca_expiry_time_seconds)" "$(date +%s -d "$(openssl x509 -in root.pem -noout -enddate | cut -d= -f2)")"

    git init -q --bare "/mnt/servers/git/$name.git"
    git init -q -b main
    git -c user.name=Tester -c user.email=tester@good.test commit -q --allow-empty -m First
    push=(env GIT_SSL_CAINFO=root.pem git -c http.proxy=127.0.0.1:3128 push "https://me:real-value@${GOOD#*//}/$name.git")
    run -1 "${push[@]}" main
    said 'no rule allows it'
    "${push[@]}" main:agent/fix
    same "$(git -C "/mnt/servers/git/$name.git" for-each-ref --format='%(refname)')" refs/heads/agent/fix
}

@test "one file with CRLF and a BOM serves as both, and servers are still verified" {
    make_ca root -addext subjectKeyIdentifier=none -addext authorityKeyIdentifier=none
    { printf '\xef\xbb\xbf'; cat root.key root.pem; } | sed 's/$/\r/' >both
    options=(--listen 127.0.0.1:3128 --ca both --ca-key both --allow 'good.test read-only')
    chmod 644 both
    SSL_CERT_FILE=root.pem start_proxy "${options[@]}"
    grep -q 'lets every user read the key' ~/notices
    status_of https://good.test/
    logged '.reason == "bad-certificate"'
    kill "${STARTED[0]}"
    wait "${STARTED[0]}"
    chmod 600 both
    SSL_CERT_FILE=root.pem start_proxy "${options[@]}" --upstream-ca /mnt/etc/cert.pem
    exits 1 grep WARNING ~/notices
    same "$(status_of https://good.test/)" '200 '
}

@test "an authority that clients would reject stops the start, with its fault" {
    make_ca root
    make_ca other
    make_ca weak -newkey rsa:1024
    make_ca edwards -newkey ed25519
    make_ca leaf -addext basicConstraints=CA:FALSE
    make_ca mail -addext extendedKeyUsage=emailProtection
    openssl x509 -in root.pem -key root.key -days 0 -out expired.pem
    openssl pkey -in root.key -aes128 -passout pass:secret -out encrypted.key
    cat root.pem other.pem >unrelated.pem
    { cat root.pem; sed 3d other.pem; } >damaged.pem
    touch empty
    while read -r certificate key fault; do
        run -2 sbx-net proxy --listen 127.0.0.1:3128 --ca "$certificate" --ca-key "$key" </dev/null
        said "$fault"
    done <<'END'
root.pem other.key not the key of the first certificate
root.pem encrypted.key the key is encrypted
root.pem root.pem holds no private key
root.pem missing --ca-key: cannot read missing
root.pem /dev/zero File too large
empty root.key holds no certificate
expired.pem root.key certificate 1 expired on
leaf.pem leaf.key is not a CA certificate
mail.pem mail.key without serverAuth
weak.pem weak.key too weak
edwards.pem edwards.key must be RSA or EC
unrelated.pem root.key certificate 2 did not issue
damaged.pem root.key certificate 2 is damaged
END
    run -2 sbx-net proxy --listen 127.0.0.1:3128 --ca root.pem
    said 'give both'
    start_proxy --listen 127.0.0.1:3128 --ca root.pem --ca-key root.key
}

#!/usr/bin/env bats
# Records other than addresses, and --dns-addresses real.
load common
load secure

@test "SRV, TXT and MX answers for allowed names are those from outside, and are logged" {
    queries='dig +short _mongodb._tcp.good.test SRV good.test MX mail.good.test TXT long.good.test TXT
        dig +short +tcp good.test MX; dig +short alias.test TXT | tail -n 1
        node -e "dns.resolveSrv(\"_mongodb._tcp.good.test\", (_, found) => console.log(found[0].port))"'
    outside=$(sh -c "$queries")
    run -0 box --allow good.test --allow mail.good.test --allow long.good.test --allow alias.test -- sh -c "$queries"
    same "$output" "$outside"
    said '1 2 27017 db.good.test.'
    said '"replicaSet=one" "second string"'
    said cccccccc
    same "$(records '.event == "dns"' '.type, .service, .host, .verdict')" 'SRV _mongodb._tcp good.test allow
MX null good.test allow
TXT null mail.good.test allow
TXT null long.good.test allow
TXT null alias.test allow'
}

@test "only 16 short SRV prefixes of an allowed name reach the DNS server" {
    run -0 box --allow good.test --deny _denied._tcp.good.test -- sh -c '
        dig _mongodb._tcp.bad.test SRV _x._tcp.good.test TXT _x._tcp.good.test A _denied._tcp.good.test SRV \
            _sixteen--letters._tcp.good.test SRV _x._y._tcp.good.test SRV _x._tcp.secret.good.test SRV | grep -c NXDOMAIN
        dig $(seq -f "_s%g._tcp.good.test SRV" 18) _s1._tcp.good.test SRV | grep -c SERVFAIL'
    same "${lines[*]:0:2}" '7 2'
    said 'sbx-net allow bad.test'
    same "$(looked_up)" "$(seq -f _s%g._tcp.good.test 16 | sort)"
}

@test "a query for records of a name that nobody was asked about stays inside, and is reported" {
    run -0 box --approval ask -- dig _mongodb._tcp.good.test SRV
    said 'ANSWER: 0'
    said 'sbx-net allow good.test'
    same "$(looked_up)" ''
}

@test "--dns-addresses real gives the addresses that pass the guard" {
    queries='dig +short good.test six.test AAAA six.test A'
    outside=$(sh -c "$queries")
    run -0 box --dns-addresses real --allow good.test --allow six.test -- sh -c "$queries
        curl -sS --noproxy '*' https://good.test/ http://six.test/"
    same "$output" "$outside"$'\nhello from good.test\nhello from six.test'
    same "$(records '.event == "connect"' .host | xargs)" 'good.test six.test'
    run -0 box --dns-addresses real --allow private.test --allow loop.test -- dig +short private.test loop.test
    [[ $output != *10.9.0.10* && $output != *127.0.0.1* ]]
    said "sbx-net allow 'private.test private'"
    same "$(box --dns-addresses real --allow 'private.test:7001 private' -- dig +short private.test)" 10.9.0.10
    run -125 box --dns-addresses true -- true
}

@test "two names on one real address keep their own rules, ports and secrets" {
    export KEY=real-value
    start_box --dns-addresses real --allow a.good.test:80,7001,9443 --allow 'b.good.test:80,443,9443 path=/open' \
        --secret KEY@a.good.test:9443
    fails inside "curl -sf --noproxy '*' --resolve a.good.test:80:203.0.113.10 http://a.good.test/"
    same "$(inside 'dig +short b.good.test a.good.test' | xargs)" '203.0.113.10 203.0.113.10'
    for way in "--noproxy '*'" '-x socks5://127.0.0.1:9051' '-p --connect-to ::203.0.113.10:'; do
        same "$(statuses "$way "{http://a.good.test/,http://b.good.test/,https://b.good.test/{,open}})" '200 403 403 404'
        fails inside "curl -sf $way https://a.good.test/"
        fails inside "curl -sf $way --resolve c.good.test:80:203.0.113.10 http://c.good.test/"
    done
    for name in a b; do inside "curl -sf --noproxy '*' -H \"X-Key: \$KEY\" https://$name.good.test:9443/open"; done
    same "$(seen '.["x-key"] == "real-value"' | xargs)" 'true false'
    same "$(statuses "--noproxy '*' -H 'Host: b.good.test' --http1.1 https://a.good.test:9443/closed")" 403
    same "$(statuses "-H 'Host: "{a,b}".good.test' http://203.0.113.10/")" '200 403'
    inside_python <<<'assert all(reaches(way, "203.0.113.10") for way in WAYS)'
    same "$(records '.event == "connect" and .port == 7001' .host | uniq)" a.good.test
    stop_box
    run -1 grep -E 'c.good.test|b.good.test GET / ' /mnt/logs/web
}

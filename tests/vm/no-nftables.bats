#!/usr/bin/env bats
# A boot without the nftables modules.
load ../e2e/common

@test "the proxy ports work after one warning, and nothing else leaves" {
    run -0 box --allow good.test -- sh -c 'curl -sS https://good.test/ && curl -sS -x socks5h://127.0.0.1:9051 http://good.test/'
    same "$(grep -c 'lacks nftables' <<<"$output") $(grep -c 'hello from' <<<"$output")" '1 2'
    logged '.protections.capture == false'
    run -56 box --allow good.test -- curl -s https://bad.test/
    for host in good.test 203.0.113.10 '[2001:db8:1::10]'; do
        curl -sf "http://$host/"
        run -7 box --allow '*' -- curl -s --noproxy '*' "http://$host/"
    done
}

@test "doctor names the modules" {
    run -0 sbx-net doctor
    said 'modprobe -a nf_tables nft_tproxy'
}

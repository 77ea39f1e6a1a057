#!/usr/bin/env bats
# Writing the audit log.
load common

@test "a run's records tell its story, in a private file" {
    run -3 box --allow good.test -- sh -c 'curl -s https://good.test/ https://bad.test/; exit 3'
    same "$(stat -c %a "$LOGS"/*)" 600
    same "$(records true .event | sort | xargs)" 'close connect connect dns exit start'
    same "$(records '.v == 1 and (.time | test("^\\d{4}-\\d\\d-\\d\\dT[\\d:]{8}\\.\\d{3}Z$"))' .run | wc -l)" 6
    same "$(records '.event == "start"' '.command[0], .workspace, .user')" "sh $PWD tester"
    same "$(records '.event == "close"' '.address, .sni, .sent > 0')" '203.0.113.10 good.test true'
    same "$(records '.event == "exit"' '.status, .allowed, .denied')" '3 1 1'
}

@test "--log appends, on a fresh line" {
    printf '{"cut":' >~/audit
    box --log ~/audit -- true
    box --log ~/audit -- true
    same "$(tail -n +2 ~/audit | jq -r .event | xargs)" 'start exit start exit'
}

@test "repeats of one refusal are merged, and all are counted" {
    box_python <<<'assert not any(reaches("connect", "bad.test") for _ in range(500))'
    same "$(records '.verdict == "deny"' '.count // 1' | jq -s 'add, length < 50' | xargs)" '500 true'
}

@test "while the log cannot be written nothing new leaves" {
    start_box --allow good.test --log /mnt/small/audit
    inside 'curl -sf https://good.test/'
    run -1 cp /mnt/www/large /mnt/small/filler
    inside 'for i in {1..30}; do curl -s https://good.test/; done; true'
    truncate -s 0 /mnt/logs/web
    run -0 inside 'curl -sSi http://good.test/'
    said 'X-Proxy-Error: log-failure'
    [[ ! -s /mnt/logs/web ]]
    rm /mnt/small/filler
    inside 'curl -sf https://good.test/'
    stop_box
    same "$(grep -c 'cannot write the audit log' ~/notices)" 1
    same "$(jq -R 'fromjson? | .allowed // empty' /mnt/small/audit)" \
        "$(jq -R 'fromjson? | select(.event == "connect" and .verdict == "allow") | 1' /mnt/small/audit | wc -l)"
    rm /mnt/small/audit
}

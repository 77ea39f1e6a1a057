#!/usr/bin/env bats
# A slow peer slows its own stream down, and nothing else.
load common
export WAIT_SECONDS=80

peak_kibibytes() { awk '/VmHWM/ { print $2 }' "/proc/$(proxy_pid)/status"; }

@test "40 steady, inspected HTTP/2 downloads all finish" {
    start_box --allow 'good.test inspect'
    cat >steady.js <<'END'
// The small window keeps the bytes in the proxy, and not in the kernel's buffers.
const client = require("http2").connect;
for (let n = 0; n < 40; n++) {
    const session = client("https://good.test", { settings: { initialWindowSize: 1 << 18 } });
    session.on("connect", () => session.setLocalWindowSize(1 << 18));
    const stream = session.request({ ":path": "/large" }).on("end", () => session.close());
    stream.on("data", () => (stream.pause(), setTimeout(() => stream.resume(), 2)));
}
END
    inside 'node steady.js'
    sanitized || (($(peak_kibibytes) < 128 * 1024))
    stop_box
    same "$(records '.event == "close"' '.received > 20971520' | uniq -c | xargs)" '40 true'
    same "$(records '.verdict == "deny"' .reason)" ''
}

@test "more slow downloads than the memory budget holds are slowed down, and none is reset" {
    head -c 1M /dev/urandom >/mnt/www/medium
    start_box --allow 'good.test inspect'
    cat >slow.js <<'END'
// Every stream first takes nothing, so that the proxy holds all that its windows let the server send.
const http2 = require("http2"), streams = [];
let finished = 0;
for (let n = 0; n < 12; n++) {
    const client = http2.connect("https://good.test", { settings: { initialWindowSize: 16384 }, maxSessionMemory: 100 });
    client.on("connect", () => client.setLocalWindowSize(1 << 24));
    for (let m = 0; m < 64; m++) {
        let size = 0;
        const stream = client.request({ ":path": "/medium" });
        stream.on("data", data => size += data.length).pause();
        stream.on("end", () => {
            if (size === 1 << 20 && ++finished === 12 * 64) process.exit(0);
        });
        streams.push(stream);
    }
}
const wait = setInterval(() => require("fs").existsSync("go") && (clearInterval(wait), streams.forEach(s => s.resume())), 20);
END
    inside '(node slow.js; echo $? >status) >errors 2>&1 &'
    is_over_budget() { (($(peak_kibibytes) > 64 * 1024)); }
    eventually is_over_budget
    inside 'curl -sSf -o large https://good.test/large && touch go'
    eventually test -s status
    same "$(cat errors status)" 0
    cmp large /mnt/www/large
    sanitized || (($(peak_kibibytes) < 128 * 1024))
    stop_box
    same "$(records '.verdict == "deny"' .reason)" ''
}

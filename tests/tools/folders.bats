#!/usr/bin/env bats
# Real tools that keep their files in the home folder, each also run outside as a control.
export ACCOUNT_HOME=1 TEST_SECONDS=240
load ../e2e/common

setup_file() {
    python3 "$BATS_TEST_DIRNAME/registries.py"
}

# Publishes a Python as uv expects one: an archive whose interpreter here only starts the system's.
publish_python() { # VERSION
    local minor=${1%.*} build=$BATS_TEST_TMPDIR/$1
    mkdir -p "$build"/python/{bin,"lib/python$minor"}
    write "$build/python/bin/python$minor" '#!/bin/sh' 'exec /usr/bin/python3 "$@"'
    chmod +x "$build/python/bin/python$minor"
    write "$build/python/lib/python$minor/_sysconfigdata__linux_x86_64-linux-gnu.py" \
        '# system configuration generated and used by the sysconfig module' 'build_time_vars = {}'
    tar -czf "/mnt/www/packages/python-$1.tar.gz" -C "$build" python
    jq -n --arg version "$1" --arg arch "$(uname -m)" '($version | split(".") | map(tonumber)) as $v |
        {"cpython-\($version)-linux-\($arch)-gnu": {name: "cpython", arch: {family: $arch, variant: null}, os: "linux",
          libc: "gnu", major: $v[0], minor: $v[1], patch: $v[2], prerelease: "", variant: null, sha256: null,
          url: "https://good.test/packages/python-\($version).tar.gz"}}'
}

@test "uvx and uv tool install, beside a tool of the host's" {
    export UV_DEFAULT_INDEX=https://good.test/simple/
    same "$(box --allow good.test --fail-on-deny -- uv tool run -q greet)" greeted
    box --allow good.test -- uv tool install greet
    same "$(box -- greet)" greeted
    [[ ! -e ~/.local/share/uv && ! -e ~/.local/bin ]]
    uv tool install greet
    mkdir ~/second
    same "$(box --workspace ~/second -- uv tool list)" "$(uv tool list)"
    same "$(box --workspace ~/second -- ~/.local/bin/greet)" greeted
}

@test "uv python installs beside the host's Python" {
    { publish_python 3.11.1; publish_python 3.12.1; } | jq -s add >~/pythons.json
    export UV_PYTHON_DOWNLOADS_JSON_URL=~/pythons.json
    uv python install 3.11.1
    run -0 box --allow good.test --fail-on-deny -- uv python install 3.12.1
    said 'Installed Python 3.12.1'
    [[ $output != *warning* ]]
    same "$(box -- uv python find --managed-python 3.11)" "$(uv python find --managed-python 3.11)"
    box -- python3.12 -c pass
    same "$(echo ~/.local/share/uv/python/cpython-3.12*)" "$HOME/.local/share/uv/python/cpython-3.12*"
}

yarn_project() {
    PATH=/mnt/extra/yarn/node_modules/.bin:$PATH
    write ~/.yarnrc.yml 'npmRegistryServer: https://good.test/npm' 'enableTelemetry: false' "$@"
    echo '{"name": "app", "version": "1.0.0", "dependencies": {"@acme/greet": "1.0.0"}}' >package.json
    touch yarn.lock
}

@test "Yarn 4 installs, and runs a project that was installed on the host" {
    yarn_project
    greet=(yarn node -e 'require("@acme/greet")')
    box --allow good.test --fail-on-deny -- yarn install
    same "$(box -- "${greet[@]}")" greeted
    [[ ! -e ~/.yarn ]]
    sbx-net clean --yes --caches
    yarn install
    same "$(box -- "${greet[@]}")" "$("${greet[@]}")"
}

@test "Bun in its own home installs from the project's cache, and its global programs are found" {
    export BUN_INSTALL=~/.bun
    write ~/.npmrc registry=https://good.test/npm/
    write ~/.bun/bin/global '#!/bin/sh' 'echo found'
    chmod +x ~/.bun/bin/global
    echo '{"name": "app", "version": "1.0.0", "dependencies": {"@acme/greet": "1.0.0"}}' >package.json
    box --allow good.test --fail-on-deny -- bun install
    rm -r node_modules
    truncate -s 0 /mnt/logs/web
    same "$(box --allow good.test -- sh -c 'bun install --silent; bun -e "require(\"@acme/greet\")"; ~/.bun/bin/global')" $'greeted\nfound'
    exits 1 grep /packages/ /mnt/logs/web
    [[ ! -e ~/.bun/install ]]
}

@test "npm, pnpm, Yarn and Bun send the token that their settings take from a secret" {
    yarn_project 'npmAlwaysAuth: true' 'npmAuthToken: ${NPM_TOKEN}'
    write ~/.npmrc registry=https://good.test:4873/ '//good.test:4873/:_authToken=${NPM_TOKEN}' update-notifier=false
    write ~/registry.py 'import http.server, ssl' 'class Handler(http.server.BaseHTTPRequestHandler):' '    def do_GET(self):' \
        '        self.send_response(200 if self.headers["Authorization"] == "Bearer hush-hush-hush" else 401)' \
        '        body = open("/mnt/www/npm/@acme/greet", "rb").read()' '        self.send_header("Content-Length", len(body))' \
        '        self.end_headers()' '        self.wfile.write(body)' \
        'server = http.server.ThreadingHTTPServer(("203.0.113.10", 4873), Handler)' \
        'context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)' 'context.load_cert_chain("/mnt/etc/server.pem", "/mnt/etc/server.key")' \
        'server.socket = context.wrap_socket(server.socket, server_side=True)' 'server.serve_forever()'
    sed -i 's|good.test/npm|good.test:4873|' ~/.yarnrc.yml
    echo "python3 $HOME/registry.py &" >/mnt/servers/start
    eventually curl -so /dev/null https://good.test:4873/
    export NPM_TOKEN=hush-hush-hush
    view=(npm view --cafile /mnt/etc/cert.pem @acme/greet version)
    "${view[@]}"
    run -1 box --allow good.test:4873 -- "${view[@]}"
    said 401
    for tool in 'npm install --no-audit' '/mnt/extra/node_modules/pnpm/pnpm install' 'bun install' 'yarn install'; do
        rm -rf node_modules ./*lock.* bun.lock
        box --allow 'good.test inspect' --allow good.test:4873 --secret NPM_TOKEN@good.test:4873 -- \
            sh -ec "$tool; env | exits 1 grep hush; exits 1 grep hush ~/.npmrc ~/.yarnrc.yml"
        logged '.event == "request" and .status == 200'
    done
}

@test "Gradle builds, with the host's wrapper, init script and properties, but not its password" {
    gradle=(/mnt/extra/gradle/bin/gradle --no-daemon -q)
    touch settings.gradle
    write build.gradle 'tasks.register("show") { def seen = [findProperty("org.gradle.caching"), findProperty("nexusPassword")]' \
        '    doLast { println seen } }'
    box -- "${gradle[@]}" wrapper --gradle-distribution-url http://good.test/packages/gradle.zip --no-validate-url
    [[ ! -e ~/.gradle ]]
    python3 -c 'import os, sys, zipfile
with zipfile.ZipFile("/mnt/www/packages/gradle.zip", "w") as archive:
    for folder, _, names in os.walk(sys.argv[1]):
        for name in [".", *names]:
            archive.write(f"{folder}/{name}", "gradle/" + os.path.relpath(f"{folder}/{name}", sys.argv[1]))' \
        "$(dirname "$(dirname "$(realpath "${gradle[0]}")")")"
    write ~/.gradle/init.d/guard.gradle 'println "guard"'
    write ~/.gradle/gradle.properties org.gradle.caching=true nexusPassword=hush
    same "$(./gradlew --no-daemon -q show)" $'guard\n[true, hush]'
    rm /mnt/www/packages/gradle.zip
    same "$(box --fail-on-deny -- ./gradlew --no-daemon -q show)" $'guard\n[true, null]'
}

@test "dotnet runs in a home that it has never used" {
    dotnet=(env DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
        /mnt/extra/dotnet/lib/dotnet/dotnet nuget list source)
    run -0 box -- "${dotnet[@]}"
    [[ ! -e ~/.nuget ]]
    same "$output" "$("${dotnet[@]}" 2>&1)"
}

@test "fnm's Node is the one that runs, and fnm can choose another" {
    XDG_RUNTIME_DIR=$(mktemp -d /tmp/runtime.XXXXXX)
    export XDG_RUNTIME_DIR PATH=$PATH:/mnt/extra/gradle/bin
    for version in v18.0.0 v20.0.0; do
        write ~/.local/share/fnm/node-versions/$version/installation/bin/node '#!/bin/sh' "echo $version"
        chmod +x ~/.local/share/fnm/node-versions/$version/installation/bin/node
    done
    eval "$(fnm env --shell bash)"
    fnm use 18
    same "$(box -- sh -c 'node; fnm use 20 >/dev/null; node' 2>&1)" $'v18.0.0\nv20.0.0'
    same "$(node)" v18.0.0
}

@test "make and Java use the caller's build settings" {
    write word.c '#include <stdio.h>' 'int main(void) { return printf("%d", WORD) < 0; }'
    write Word.java 'class Word { public static void main(String[] none) { System.out.print(System.getProperty("word")); } }'
    export CFLAGS=-DWORD=4 JAVA_TOOL_OPTIONS=-Dword=2
    build='make -sB word; ./word; java Word.java'
    same "$(box -- sh -ec "$build") $(sh -ec "$build")" '42 42'
}

#!/usr/bin/env bats
# Real toolchains and clients, with nothing but an allow rule.
export ACCOUNT_HOME=1
load ../e2e/common

setup_file() {
    python3 "$BATS_TEST_DIRNAME/registries.py"
    keytool -importcert -noprompt -file /mnt/etc/cert.pem -keystore /mnt/etc/java.p12 -storepass changeit 2>/dev/null
}

JAVA_TRUST='-Djavax.net.ssl.trustStore=/mnt/etc/java.p12 -Djavax.net.ssl.trustStorePassword=changeit'
outside_project() { find ~ \( -path ~/project -o -path ~/.local/state \) -prune -o -type f -print | sort; }

# Runs an install twice: the second must not download the package, and the host's caches stay empty.
installs_twice() { # SCRIPT CLEAN-UP [OPTION...]
    before=$(outside_project)
    for downloads in some none; do
        truncate -s 0 /mnt/logs/web
        run -0 box --allow good.test "${@:3}" -- sh -ec "$2; $1"
        said greeted
        same "$(grep -q /packages/ /mnt/logs/web && echo some || echo none)" $downloads
    done
    same "$(outside_project)" "$before"
}

npm_project() {
    write ~/.npmrc '@acme:registry=https://good.test/npm/' '//good.test/npm/:_authToken=hush' update-notifier=false \
        cafile=/mnt/etc/cert.pem
    echo '{"name": "app", "version": "1.0.0", "dependencies": {"@acme/greet": "1.0.0"}}' >package.json
}

@test "npm" {
    npm_project
    installs_twice 'npm install --no-audit; node -e "require(\"@acme/greet\")"' 'rm -rf node_modules' --fail-on-deny
    run -0 npm install --no-audit
    said 'up to date'
}

tries_pnpm() {
    npm_project
    installs_twice "$1 install; node -e 'require(\"@acme/greet\")'" 'rm -rf node_modules'
    same "$(echo * .[a-z]*)" 'node_modules package.json pnpm-lock.yaml .[a-z]*'
    touch node_modules/witness
    CI=true $1 install
    CI=true box --allow good.test -- sh -c "$1 install"
    [[ -e node_modules/witness ]]
}

@test "pnpm, with no reinstall between inside and outside" {
    tries_pnpm /mnt/extra/node_modules/pnpm/pnpm
}

@test "pnpm 10, likewise" {
    tries_pnpm 'node /mnt/extra/node_modules/pnpm10/bin/pnpm.cjs'
}

@test "pip in a venv" {
    PIP_INDEX_URL=https://good.test/simple/ installs_twice \
        'python3 -m venv .venv; .venv/bin/pip install -q greet; .venv/bin/python -m greet' 'rm -rf .venv'
    same "$(.venv/bin/python -m greet)" greeted
}

@test "uv" {
    UV_DEFAULT_INDEX=https://good.test/simple/ installs_twice \
        'uv venv -q; uv pip install greet; .venv/bin/python -m greet' 'rm -rf .venv' --fail-on-deny
    same "$(.venv/bin/python -m greet)" greeted
}

@test "cargo" {
    write ~/.cargo/config.toml '[net]' 'git-fetch-with-cli = true' '[http]' 'cainfo = "/mnt/etc/cert.pem"' \
        '[registries.acme]' 'index = "https://good.test/crates/.git"'
    write Cargo.toml '[package]' 'name = "app"' 'version = "1.0.0"' 'edition = "2018"' '[dependencies]' \
        'greet = { version = "1", registry = "acme" }'
    write src/main.rs 'fn main() { println!("{}", greet::WORD) }'
    installs_twice 'cargo run -q' 'rm -rf target' --fail-on-deny
    run -0 cargo build
    [[ $output != *Compiling* ]]
}

@test "Go" {
    write go.mod 'module app' 'go 1.19' 'require good.test/greet v1.0.0'
    write main.go 'package main' 'import "good.test/greet"' 'func main() { println(greet.Word) }'
    GOPROXY=https://good.test/packages GOSUMDB=off installs_twice 'go run -mod=mod .' true --fail-on-deny
}

@test "Maven" {
    write pom.xml '<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId><name>${word}</name>' \
        '<parent><groupId>test</groupId><artifactId>greet</artifactId><version>1</version></parent>' \
        '<repositories><repository><id>central</id><url>https://good.test/packages</url></repository></repositories></project>'
    installs_twice 'mvn -B validate' true --fail-on-deny --env "MAVEN_OPTS=$JAVA_TRUST"
}

@test "with inspection on, each toolchain trusts the run's authority with no set-up" {
    write ~/.npmrc '@acme:registry=https://good.test/npm/' update-notifier=false
    write ~/.cargo/config.toml '[registries.acme]' 'index = "https://good.test/crates/.git"' '[net]' 'git-fetch-with-cli = true'
    write Cargo.toml '[package]' 'name = "app"' 'version = "1.0.0"' '[dependencies]' 'greet = { version = "1", registry = "acme" }'
    write src/main.rs 'fn main() {}'
    write go.mod 'module app' 'go 1.19'
    write Get.java 'import java.net.http.*; class Get { public static void main(String[] urls) throws Exception {' \
        'var request = HttpRequest.newBuilder(java.net.URI.create(urls[0])).build();' \
        'System.out.print(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body()); } }'
    unset SSL_CERT_FILE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO
    for use in 'npm install --no-audit @acme/greet' 'cargo fetch' 'java Get.java https://good.test/' \
        'python3 -m venv .venv && .venv/bin/pip install -i https://good.test/simple/ greet' \
        'uv pip install --reinstall --index-url https://good.test/simple/ greet' \
        'python3 -c "import requests; requests.get(\"https://good.test/\")"' \
        'GOPROXY=https://good.test/packages GOSUMDB=off go get good.test/greet@v1.0.0'; do
        box --allow 'good.test inspect' --upstream-ca /mnt/etc/cert.pem -- sh -c "$use"
        logged '.event == "request" and .status == 200'
    done
    run -1 box --allow good.test -- java Get.java https://good.test/
}

@test "Python's multiprocessing, by each start method" {
    write pool.py 'import multiprocessing as m' 'if __name__ == "__main__":' \
        '    print(*(m.get_context(way).Pool(2).map(abs, [-1])[0] for way in m.get_all_start_methods()))'
    same "$(box -- python3 pool.py)" '1 1 1'
}

@test "Java's HTTP client" {
    write Get.java 'import java.net.http.*; class Get { public static void main(String[] urls) throws Exception {' \
        'var request = HttpRequest.newBuilder(java.net.URI.create(urls[0])).build();' \
        'System.out.print(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body()); } }'
    # shellcheck disable=SC2086
    same "$(box --allow good.test -- java $JAVA_TRUST Get.java https://good.test/)" 'hello from good.test'
}

@test "psql to a real PostgreSQL on a private network, by name" {
    programs=(/usr/lib/postgresql/*/bin)
    "${programs[-1]}/initdb" -A trust /mnt/servers/database >/dev/null
    echo 'hostssl all all all trust' >/mnt/servers/database/pg_hba.conf
    echo "${programs[-1]}/postgres -D /mnt/servers/database -h 10.9.0.10 -k '' -l" \
        '-c ssl_cert_file=/mnt/etc/server.pem -c ssl_key_file=/mnt/etc/server.key &' >/mnt/servers/start
    eventually pg_isready -qh private.test
    query=(psql -Atc 'select 6 * 7' -h private.test postgres)
    run -2 box --allow private.test:5432 -- "${query[@]}"
    same "$(box --allow 'private.test:5432 private' -- "${query[@]}")" 42
}

@test "headless Chromium, without its own sandbox and with it" {
    browse=(chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
        --disable-component-update --disable-sync --dump-dom http://good.test/)
    run -0 box --allow good.test -- "${browse[@]}" --no-sandbox
    said 'hello from good.test'
    run -0 box --allow good.test --nested-userns -- "${browse[@]}"
    said 'hello from good.test'
}

@test "npm reads the same settings inside as outside, but for the credentials" {
    export COMPANY_REGISTRY=https://good.test/from-variable/ npm_config_audit_level=high
    printf '%s\r\n' $'\xef\xbb\xbfignore-scripts' ' save-exact ; hush' '"fund" = false' 'omit[]=dev' 'omit[] = "peer"' \
        'message="v%s; #1 \"x\""' "tag-version-prefix='a#b'" 'preid=a\;b\\c\d#hush' 'save-prefix=' 'tag="next" ; hush' \
        'init-author-name=Zoë = me' 'init.author.email=me@good.test' "include='[\"optional\"]'" 'auth-type=legacy' \
        '@auth:registry=https://good.test/auth/' '@var:registry=${COMPANY_REGISTRY}' $'fetch-retries=7\rdepth=3' \
        '//good.test/:_authToken="hush;x"' '# _auth=hush' ' [indented]' 'offline=true' '[section]' 'force=true' >~/.npmrc
    list='npm config list --json 2>/dev/null | jq -S "del(.proxy, .[\"https-proxy\"], .noproxy, .[\"[indented]\"])"'
    same "$(box -- sh -c "$list")" "$(sh -c "$list")"
    get=(npm config get --loglevel=error ignore-scripts save-exact omit message force @var:registry audit-level)
    run -0 box -- "${get[@]}"
    same "$output" "$("${get[@]}")"
    said ignore-scripts=true
    run -1 box -- grep hush ~/.npmrc
}

@test "npm runs no install script that the user has turned off" {
    echo '{"name": "app", "version": "1.0.0", "scripts": {"postinstall": "touch ran"}}' >package.json
    npm_config_ignore_scripts=true box -- npm install --offline --no-audit
    write ~/.npmrc ignore-scripts
    box -- npm install --offline --no-audit
    [[ ! -e ran ]]
    box -- npm install --offline --no-audit --no-ignore-scripts
    [[ -e ran ]]
}

# Installs a package that only the private registry has, and asks no other host.
installs_privately() { # COMMAND...
    echo '{"name": "app", "version": "1.0.0", "dependencies": {"@acme/greet": "1.0.0"}}' >package.json
    rm -rf node_modules ./*lock* ~/.local/state/sbx-net/caches
    box --allow good.test --fail-on-deny -- "$@"
    same "$(node -e 'require("@acme/greet")')" greeted
    same "$(box -- sh -c 'env | grep hush; grep -rs hush ~/.config ~/.bunfig.toml; echo started')" started
}

@test "pnpm keeps the scoped registries of auth.ini, config.yaml and its variable" {
    install=(/mnt/extra/node_modules/pnpm/pnpm install --config.update-notifier=false)
    write ~/.config/pnpm/auth.ini '@acme:registry=https://good.test/npm/' '//good.test/npm/:_authToken=hush'
    installs_privately "${install[@]}"
    rm ~/.config/pnpm/auth.ini
    write ~/.config/pnpm/config.yaml _auth: '  https://good.test/npm/:' '    "@acme":' '      authToken: hush' \
        'httpsProxy: http://me:hush@proxy.test'
    installs_privately "${install[@]}"
    rm ~/.config/pnpm/config.yaml
    pnpm_config__auth='{"https://good.test/npm/":{"@acme":{"authToken":"hush"}}}' installs_privately "${install[@]}"
}

@test "Bun keeps its scoped registries" {
    for scope in '{ url = "https://good.test/npm/", token = "hush" }' '"https://me:hush@good.test/npm/"' \
        '{ username = "me", password = "hush", url = "https://good.test/npm/" }'; do
        write ~/.bunfig.toml '[install.scopes]' "\"@acme\" = $scope"
        installs_privately bun install
    done
}

@test "uv keeps its further indexes" {
    for name in UV_INDEX UV_EXTRA_INDEX_URL; do
        rm -rf .venv
        env $name=https://me:hush@good.test/simple/ sbx-net run --allow good.test --fail-on-deny -- \
            sh -ec 'uv venv -q; uv pip install greet; env | exits 1 grep hush'
    done
}

@test "Bundler keeps its mirror and guards, and loses its logins" {
    touch Gemfile
    bundle config set --global good.test me:hush
    bundle config set --global mirror.https://example.org https://good.test/gems
    bundle config set --global frozen true
    bundle config set --global trust-policy HighSecurity
    for key in mirror.https://example.org frozen trust-policy; do
        same "$(box -- bundle config get $key)" "$(bundle config get $key)"
    done
    run -1 box -- grep hush ~/.bundle/config
}

@test "Helm keeps its repositories, and loses their passwords" {
    write /mnt/www/charts/index.yaml 'apiVersion: v1' 'entries: {}'
    helm repo add acme https://good.test/charts --username me --password 'hush: #1'
    same "$(box -- helm repo list)" "$(helm repo list)"
    box --allow good.test -- helm repo update
    run -1 box -- grep hush ~/.config/helm/repositories.yaml
}

@test "NuGet keeps its sources, and loses their passwords" {
    dotnet=(env DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
        /mnt/extra/dotnet/lib/dotnet/dotnet nuget)
    "${dotnet[@]}" add source https://good.test/nuget -n acme -u me -p hush --store-password-in-clear-text
    run -0 box -- "${dotnet[@]}" list source
    said https://good.test/nuget
    said "$("${dotnet[@]}" list source)"
    run -1 box -- grep hush ~/.nuget/NuGet/NuGet.Config
}

@test "Maven keeps its mirror, and loses its passwords" {
    write ~/.m2/settings.xml '<settings><servers><server><id>acme</id><password>hush</password></server></servers>' \
        '<mirrors><mirror><id>acme</id><mirrorOf>*</mirrorOf><url>https://good.test/packages</url></mirror></mirrors></settings>'
    write pom.xml '<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId>' \
        '<parent><groupId>test</groupId><artifactId>greet</artifactId><version>1</version></parent></project>'
    box --allow good.test --fail-on-deny --env "MAVEN_OPTS=$JAVA_TRUST" -- mvn -B validate
    run -1 box -- grep hush ~/.m2/settings.xml
}

# The hook must run in the run that installs it and in the next, and must be able to stop a commit.
installs_hook() { # INSTALL-COMMAND
    write ~/.gitconfig '[user]' name=tester email=tester@good.test
    git init -q
    write check '#!/bin/sh' 'echo fired >>~/project/fired; test ! -e ~/project/veto'
    write .gitignore fired veto
    chmod +x check
    git add -A
    git commit -qm first
    box -- sh -ec "$1; echo 1 >file; git add file; git commit -qm second"
    same "$(cat fired)" fired
    touch veto
    run -1 box -- sh -c 'echo 2 >file; git commit -qam third'
    same "$(cat fired)" $'fired\nfired'
    same "$(git log -1 --format=%s)" second
    git commit -qam 'on the host'
    same "$(cat fired)" $'fired\nfired'
}

@test "husky" {
    write .husky/pre-commit ./check
    installs_hook husky
}

@test "lefthook" {
    write lefthook.yml 'pre-commit:' '  commands:' '    check:' '      run: ./check'
    installs_hook 'lefthook install'
}

@test "pre-commit" {
    write .pre-commit-config.yaml 'repos:' '- repo: local' '  hooks:' \
        '  - {id: check, name: check, entry: ./check, language: script}'
    installs_hook 'pre-commit install'
}

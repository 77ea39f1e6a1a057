#!/usr/bin/env bats
# Under --strict, real toolchains install a package and cannot publish one, judged by what the registry has afterwards.
# The mock registry stands in for hosts of the default presets. For JavaScript, `*` allows it, which is read-only too.
# shellcheck disable=SC2016,SC2030,SC2031
export ACCOUNT_HOME=1 TEST_SECONDS=240
load ../e2e/common

UPLOADS=/mnt/servers/uploads
JAVA_TRUST='-Djavax.net.ssl.trustStore=/mnt/etc/java.p12 -Djavax.net.ssl.trustStorePassword=changeit'

setup_file() {
    local address=203.0.113.20 names=(registry.good.test pypi.org crates.io proxy.golang.org repo1.maven.org {,index.}rubygems.org)
    python3 "$BATS_TEST_DIRNAME/registries.py"
    [[ -e /mnt/etc/java.p12 ]] ||
        keytool -importcert -noprompt -file /mnt/etc/cert.pem -keystore /mnt/etc/java.p12 -storepass changeit 2>/dev/null
    openssl req -x509 -key /mnt/etc/server.key -days 2 -subj /CN=registry -CA /mnt/etc/cert.pem -CAkey /mnt/etc/authority.key \
        -addext basicConstraints=CA:FALSE -addext "subjectAltName=$(printf 'DNS:%s,' "${names[@]}")IP:$address" -out /mnt/etc/registry.pem
    cp /mnt/etc/hosts "$BATS_FILE_TMPDIR/hosts"
    echo "$address ${names[*]}" >>/mnt/etc/hosts
    echo "python3 $BATS_TEST_DIRNAME/uploads.py $address /mnt/etc/registry.pem &" >/mnt/servers/start
    eventually curl -sfo /dev/null https://registry.good.test/simple/greet/
}

teardown_file() {
    cat "$BATS_FILE_TMPDIR/hosts" >/mnt/etc/hosts
}

installs() { # SCRIPT
    run -0 box --strict --fail-on-deny -- sh -ec "$1"
    said greeted
    logged '.event == "request" and .status == 200 and (.path | test("^/(packages|gems)/"))'
}

# The options are for the control, in which the same script publishes.
cannot_publish() { # SCRIPT [OPTION...]
    rm -f $UPLOADS/*
    fails box --strict -- sh -ec "$1"
    same "$(ls $UPLOADS)" ''
    logged '.reason == "restricted" and (.method == "PUT" or .method == "POST")'
    box "${@:2}" -- sh -ec "$1"
    [[ $(find $UPLOADS -type f -size +0) ]]
}

npm_project() {
    write "$ALLOWLIST" '*'
    write .npmrc registry=https://registry.good.test/npm/ '//registry.good.test/npm/:_authToken=strangers' update-notifier=false \
        fetch-retries=0
    echo '{"name": "app", "version": "1.0.0", "dependencies": {"@acme/greet": "1.0.0"}}' >package.json
}

GREET='node -e "require(\"@acme/greet\")"'

@test "npm, with its audit, and a registry that is allowed by name takes the package" {
    npm_project
    installs "npm install; $GREET"
    logged '.method == "POST" and .status == 200'
    cannot_publish 'npm publish' --env npm_config_cafile=/mnt/etc/cert.pem
    cannot_publish 'npm publish' --env npm_config_cafile=/mnt/etc/cert.pem --strict --allow registry.good.test
}

@test "pnpm" {
    npm_project
    PATH=/mnt/extra/node_modules/pnpm:$PATH
    installs "pnpm install; $GREET"
    cannot_publish 'pnpm publish --no-git-checks'
}

@test "Yarn 4" {
    npm_project
    PATH=/mnt/extra/yarn/node_modules/.bin:$PATH
    write .yarnrc.yml 'npmRegistryServer: https://registry.good.test/npm' 'npmAuthToken: strangers' 'enableTelemetry: false'
    touch yarn.lock
    installs "yarn install; yarn $GREET"
    cannot_publish 'yarn npm publish'
}

@test "Bun" {
    npm_project
    installs "bun install; $GREET"
    cannot_publish 'bun publish'
}

@test "pip and twine" {
    installs 'python3 -m venv .venv; .venv/bin/pip install -q greet; .venv/bin/python -m greet'
    cp /mnt/www/packages/*.whl .
    cannot_publish 'twine upload --repository-url https://pypi.org/legacy/ -u __token__ -p strangers ./*.whl' \
        --env REQUESTS_CA_BUNDLE=/mnt/etc/cert.pem
}

@test "uv" {
    installs 'uv venv -q; uv pip install greet; .venv/bin/python -m greet'
    cp /mnt/www/packages/*.whl .
    cannot_publish 'uv publish --publish-url https://pypi.org/legacy/ --token strangers ./*.whl'
}

@test "cargo" {
    git clone -q /mnt/www/crates /mnt/www/index
    echo '{"dl": "https://crates.io/packages", "api": "https://crates.io"}' >/mnt/www/index/config.json
    git -C /mnt/www/index -c user.name=a -c user.email=a@good.test commit -qam 'Take uploads'
    git -C /mnt/www/index update-server-info
    write ~/.cargo/config.toml '[net]' 'git-fetch-with-cli = true' '[registries.acme]' 'index = "https://crates.io/index/.git"'
    write Cargo.toml '[package]' 'name = "greet"' 'version = "1.0.0"' 'edition = "2018"' '[dependencies]' \
        'words = { package = "greet", version = "1", registry = "acme" }'
    write src/main.rs 'fn main() { println!("{}", words::WORD) }'
    installs 'cargo run -q'
    cannot_publish 'cargo publish --registry acme --token strangers --no-verify' --env CARGO_HTTP_CAINFO=/mnt/etc/cert.pem
}

# A Go module is published by a push, which gitea.bats covers.
@test "Go" {
    write go.mod 'module app' 'go 1.19' 'require good.test/greet v1.0.0'
    write main.go 'package main' 'import "good.test/greet"' 'func main() { println(greet.Word) }'
    GOPROXY=https://proxy.golang.org/packages GOSUMDB=off installs 'go run -mod=mod .'
}

@test "Maven" {
    write pom.xml '<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId><name>${word}</name>' \
        '<parent><groupId>test</groupId><artifactId>greet</artifactId><version>1</version></parent><packaging>pom</packaging>' \
        '<repositories><repository><id>central</id><url>https://repo1.maven.org/packages</url></repository></repositories>' \
        '<pluginRepositories><pluginRepository><id>central</id><url>file:///usr/share/maven-repo</url></pluginRepository></pluginRepositories>' \
        '<distributionManagement><repository><id>out</id><url>https://repo1.maven.org/out</url></repository></distributionManagement></project>'
    installs 'mvn -B validate'
    plugin=(/usr/share/maven-repo/org/apache/maven/plugins/maven-deploy-plugin/[0-9]*)
    cannot_publish "mvn -B org.apache.maven.plugins:maven-deploy-plugin:${plugin[0]##*/}:deploy" --env "MAVEN_OPTS=$JAVA_TRUST"
}

@test "Gradle" {
    PATH=/mnt/extra/gradle/bin:$PATH
    write settings.gradle 'rootProject.name = "app"'
    write build.gradle 'plugins { id "maven-publish" }' 'repositories { maven { url = "https://repo1.maven.org/packages" } }' \
        'configurations { words }' 'dependencies { words "test:greet:1@pom" }' \
        'tasks.register("show") { def words = configurations.words; doLast { println words.singleFile.text } }' \
        'publishing { publications { app(MavenPublication) { groupId = "test"; version = "1" } }' \
        '    repositories { maven { url = "https://repo1.maven.org/out" } } }'
    installs 'gradle --no-daemon -q show'
    cannot_publish 'gradle --no-daemon -q publish' --strict --allow 'repo1.maven.org inspect'
}

@test "gem" {
    write greet.gemspec 'Gem::Specification.new("greet", "1.0") { |s| s.summary = "Greets"; s.author = "a"; s.files = ["lib/greet.rb"] }'
    write lib/greet.rb 'puts "greeted"'
    gem build --silent greet.gemspec
    install -D greet-1.0.gem /mnt/www/gems/greet-1.0.gem
    gem generate_index -q -d /mnt/www
    installs 'export GEM_HOME=$PWD/gems GEM_SPEC_CACHE=~/.cache/gem
        gem install --remote --no-document greet; ruby -e "require %(greet)"'
    cannot_publish 'GEM_HOST_API_KEY=strangers gem push greet-1.0.gem'
}

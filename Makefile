# make              builds ./sbx-net          make demo     shows real runs, offline
# make deps         installs Debian packages  make check    runs every test
# make install      honours DESTDIR, prefix   make lint     runs the linters (make format fixes layout)
# make deb, rpm     packages; dist: tarball   make bench    measures us beside our peers
# SANITIZE=1        adds ASan and UBSan

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
JOBS ?= $(shell nproc)

# These goals must work before the libraries are there, so they only start a second make, which
# configures. That is what lets `make deps check` be one command on a fresh machine.
BUILD_GOALS := all manual install uninstall dist deb rpm demo check check-unit check-e2e check-tools check-agents \
	check-docs check-corpus check-install check-service check-versions check-podman check-docker check-vm coverage fuzz bench lint format

ifndef CONFIGURED

.PHONY: $(BUILD_GOALS) deps clean distclean
.NOTPARALLEL:

$(BUILD_GOALS): build/config.mk
	@$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS)) CONFIGURED=1 $@

configure: configure.ac
	@command -v autoconf >/dev/null || { echo 'autoconf is missing. Run: make deps' >&2; exit 1; }
	autoconf --force

# The options of the last ./configure still hold.
build/config.mk: configure config.mk.in
	mkdir -p build
	eval ./configure --quiet "$$($(firstword $(wildcard ./config.status build/config.status) true) --config)"
	mv config.log config.status build/

deps:
	tests/install-packages

clean:
	rm -rf sbx-net build/plain build/sanitize build/fuzz build/coverage build/manual build/dist

distclean:
	rm -rf sbx-net build configure configure~ autom4te.cache config.log config.status

else

include build/config.mk
.PHONY: $(BUILD_GOALS) $(addprefix lint-,format types includes shell assertions python)

FOLDERS := common allowlist audit router proxy launcher
INIT_MAIN := launcher/backend/container/init_main.c
SOURCES := $(filter-out $(INIT_MAIN),$(sort $(shell find $(FOLDERS) -name '*.c')))
UNIT_SOURCES := $(wildcard tests/unit/*.c)
FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
HELPER_SOURCES := $(wildcard tests/helpers/*.c)
C_FILES := $(sort $(shell find $(FOLDERS) tests -name '*.[ch]'))
SCRIPTS := .ci/run $(shell grep -rIlE '^\#!.*(bash|bats|/sh)|shellcheck shell=' tests packaging debian)
PRESETS := $(sort $(wildcard allowlist/presets/*.list))

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wundef -Wwrite-strings
TYPE_WARNINGS := -Wconversion -Wno-sign-conversion -Wstrict-prototypes -Wmissing-prototypes -Wcast-qual
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection
FORTIFY := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2

ifeq ($(SANITIZE),1)
OUT := build/sanitize
VARIANT := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
override CFLAGS += -O1 # which builds much faster with the sanitizers
else ifeq ($(BUILD),fuzz)
OUT := build/fuzz
CC := clang
VARIANT := -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
FUZZ_MAIN := -fsanitize=fuzzer
else ifeq ($(BUILD),coverage)
OUT := build/coverage
# tests/coverage/counters.c shares the counters. gcc's own fork and exec would set them to zero.
VARIANT := --coverage -fprofile-update=atomic -fdata-sections \
	$(addprefix -fno-builtin-,fork execl execle execlp execv execve execvp)
COUNTERS := $(OUT)/tests/coverage/counters.o
$(OUT)/sbx-net $(OUT)/unit-tests: LDFLAGS += -Wl,--wrap=__gcov_exit,-T,tests/coverage/counters.ld
else
OUT := build/plain
VARIANT := $(FORTIFY)
endif

INIT_PROGRAM := $(OUT)/static/sbx-net-init
LANGUAGE := -std=gnu17 -D_GNU_SOURCE -DSBX_NET_VERSION='"$(VERSION)"' -DINIT_PROGRAM='"$(INIT_PROGRAM)"' \
	-I. -I$(OUT) $(patsubst -I%,-isystem %,$(DEPS_CFLAGS))
COMPILE = $(CC) $(LANGUAGE) $(CPPFLAGS) $(WARNINGS) $(HARDENING) $(VARIANT) $(CFLAGS)
LINK = $(CC) $(VARIANT) $(CFLAGS) -pie -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed $(LDFLAGS)

OBJECTS := $(SOURCES:%.c=$(OUT)/%.o)
UNIT_OBJECTS := $(UNIT_SOURCES:%.c=$(OUT)/%.o)
LIBRARY_OBJECTS := $(filter-out %/main.o,$(OBJECTS))
FUZZERS := $(FUZZ_SOURCES:%.c=$(OUT)/%)
FUZZ_MAIN ?= $(OUT)/tests/fuzz/replay/main.o
HELPERS := $(HELPER_SOURCES:%.c=$(OUT)/%)

all: $(OUT)/sbx-net
	@cmp -s $< sbx-net || cp --remove-destination $< sbx-net

$(OUT)/sbx-net: $(OBJECTS) $(COUNTERS)
	@echo LINK $@
	@$(LINK) -o $@ $^ $(DEPS_LIBS)

$(OUT)/%.o: %.c Makefile build/config.mk
	@mkdir -p $(@D)
	@echo CC $<
	@$(COMPILE) $(if $(filter tests/%,$<),,$(TYPE_WARNINGS)) -MMD -MP -c -o $@ $<

# A container's init is a static program inside sbx-net. It needs only the C library, as the linker
# drops the functions that it does not call. No sanitizer works in a static program.
INIT_SOURCES := $(INIT_MAIN) $(addsuffix .c,$(addprefix common/,buffer error memory message text) \
	$(addprefix launcher/util/,fd packet path pty) $(addprefix launcher/confine/,landlock privileges seccomp) \
	$(addprefix launcher/backend/,children exec_failure exec_jobs exec_request stdio container/host_socket container/init_setup \
		container/launch))
INIT_OBJECTS := $(INIT_SOURCES:%.c=$(OUT)/static/%.o)

$(INIT_OBJECTS): VARIANT := $(FORTIFY) -ffunction-sections -fdata-sections
$(INIT_OBJECTS): $(OUT)/static/%.o: %.c Makefile build/config.mk
	@mkdir -p $(@D)
	@echo CC $< for init
	@$(COMPILE) $(TYPE_WARNINGS) -MMD -MP -c -o $@ $<

$(INIT_PROGRAM): $(INIT_OBJECTS)
	@echo LINK $@
	@$(CC) $(CFLAGS) -static-pie -s -Wl,--gc-sections,-z,relro,-z,now,-z,noexecstack -o $@ $^

# Link-time optimisation could part the embedded bytes from the code that names them.
$(OUT)/launcher/backend/container/init_program.o: $(INIT_PROGRAM)
$(OUT)/launcher/backend/container/init_program.o: private override CFLAGS += -fno-lto

# Each data file becomes one {"name", "text"} initialiser. A folder changes when a file is removed.
EMBEDDED := $(addprefix $(OUT)/,presets.inc profiles.inc defaults.inc)
$(OUT)/presets.inc: $(PRESETS) allowlist/presets
$(OUT)/profiles.inc: $(sort $(wildcard launcher/config/profiles/*.ini)) launcher/config/profiles
$(OUT)/defaults.inc: launcher/config/defaults.ini
$(EMBEDDED):
	@mkdir -p $(@D)
	@for file in $(filter %.list %.ini,$^); do \
		echo "{\"$$(basename $${file%.*})\","; sed 's/["\\]/\\&/g; s/.*/"&\\n"/' $$file; echo '},'; \
	done >$@
$(OUT)/allowlist/preset.o $(OUT)/launcher/config/profile.o: $(EMBEDDED)

PAGES := $(addprefix build/manual/,sbx-net.1 sbx-net-allowlist.5 sbx-net-config.5)
manual: $(PAGES)

# They are made by running the program. A tarball brings them along, which serves a cross build too.
ifeq ($(wildcard packaging/pages),)
$(PAGES): build/manual/%: $(OUT)/sbx-net packaging/manual README.md $(wildcard docs/*.md)
	@command -v lowdown >/dev/null || { echo 'lowdown is missing. Run: make deps' >&2; exit 1; }
	@mkdir -p $(@D)
	packaging/manual $< $* >$@
else
$(PAGES): build/manual/%: packaging/pages/%
	install -D -m 644 $< $@
endif

# Each is SOURCE:PLACE.
zshdir = $(datarootdir)/zsh/site-functions
DATA = $(foreach page,$(PAGES),$(page):$(mandir)/man$(subst .,,$(suffix $(page)))/$(notdir $(page))) \
	$(foreach doc,README.md LICENSE $(wildcard docs/*.md),$(doc):$(docdir)/$(doc)) \
	packaging/completion.bash:$(datarootdir)/bash-completion/completions/sbx-net \
	packaging/completion.zsh:$(zshdir)/_sbx-net \
	packaging/completion.fish:$(datarootdir)/fish/vendor_completions.d/sbx-net.fish \
	packaging/sbx-net-proxy.service.in:$(prefix)/lib/systemd/system/sbx-net-proxy.service \
	packaging/apparmor.in:$(datarootdir)/sbx-net/apparmor

install: all manual
	install -D -m 755 $(OUT)/sbx-net "$(DESTDIR)$(bindir)/sbx-net"
	@for pair in $(DATA); do \
		place="$(DESTDIR)$${pair#*:}"; \
		install -D -m 644 $${pair%%:*} "$$place" && sed -i 's|@bindir@|$(bindir)|' "$$place" || exit; \
	done

uninstall:
	rm -f "$(DESTDIR)$(bindir)/sbx-net"
	@for pair in $(DATA); do rm -f "$(DESTDIR)$${pair#*:}"; done
	@rmdir "$(DESTDIR)$(docdir)/docs" "$(DESTDIR)$(docdir)" "$(DESTDIR)$(datarootdir)/sbx-net" 2>/dev/null || true

RELEASE := sbx-net-$(VERSION)
dist: manual
	rm -rf build/dist
	mkdir -p build/dist/$(RELEASE)/packaging/pages
	cp -R $(FOLDERS) debian docs packaging tests .ci .clang-* .shellcheckrc *.md LICENSE Makefile \
		config.mk.in configure.ac configure build/dist/$(RELEASE)
	cp $(PAGES) build/dist/$(RELEASE)/packaging/pages
	sed 's/@VERSION@/$(VERSION)/' packaging/sbx-net.spec.in >build/dist/$(RELEASE)/sbx-net.spec
	tar -C build/dist --sort=name --owner=0 --group=0 --mode=go+rX,go-w --mtime=./debian/changelog -czf $(RELEASE).tar.gz $(RELEASE)

deb: dist
	@tests/install-packages --for-building build-essential debhelper
	cd build/dist/$(RELEASE) && env -u CONFIGURED -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign
	cp build/dist/sbx-net_$(VERSION)_*.deb .

# On Debian, rpm's database is empty, so configure alone checks what the build needs.
rpm: dist
	@command -v rpmbuild >/dev/null || { echo 'rpmbuild is missing. Install rpm-build, or rpm on Debian.' >&2; exit 1; }
	env -u CONFIGURED -u MAKEFLAGS -u MAKELEVEL rpmbuild -tb --define '_topdir $(CURDIR)/build/dist/rpm' \
		$(if $(wildcard /etc/debian_version),--nodeps) $(RELEASE).tar.gz
	cp build/dist/rpm/RPMS/*/$(RELEASE)-*.rpm .

check-install:
	tests/install/run '$(SUITE)' $(STEPS)

check-service: deb
	tests/service/run sbx-net_$(VERSION)_*.deb '$(FILTER)'

check-versions:
	tests/distributions/versions $(VERSIONS)

$(OUT)/unit-tests: $(UNIT_OBJECTS) $(LIBRARY_OBJECTS) $(COUNTERS)
	@echo LINK $@
	@$(LINK) -o $@ $^ $(DEPS_LIBS) -lcriterion

$(OUT)/library.a: $(LIBRARY_OBJECTS)
	@rm -f $@
	@$(AR) qcT $@ $^

$(FUZZERS): %: %.o $(OUT)/library.a $(filter %.o,$(FUZZ_MAIN))
	@echo LINK $@
	@$(LINK) -o $@ $< $(FUZZ_MAIN) $(OUT)/library.a $(DEPS_LIBS)

$(OUT)/tests/helpers/%: tests/helpers/%.c
	@mkdir -p $(@D)
	@echo CC $<
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -o $@ $< -lseccomp

check:
	@$(MAKE) --no-print-directory check-unit SANITIZE=0
	@$(MAKE) --no-print-directory check-unit check-corpus SANITIZE=1
	@$(MAKE) --no-print-directory check-e2e
	@$(MAKE) --no-print-directory check-docs

check-docs:
	tests/check-docs

check-unit: $(OUT)/unit-tests
	$<

check-corpus: $(FUZZERS)
	@for fuzzer in $^; do $$fuzzer tests/fuzz/corpus/$${fuzzer##*/}/* || exit; done

# TARGETS names files in tests/fuzz, and each gets SECONDS.
TARGETS ?= $(notdir $(FUZZERS))
SECONDS ?= 300
fuzz:
	@tests/install-packages clang libclang-rt-dev
	@$(MAKE) --no-print-directory BUILD=fuzz $(addprefix fuzz/,$(TARGETS))

fuzz/%: $(FUZZERS)
	@tests/fuzz/run $(SECONDS) $*

coverage: manual
	@tests/install-packages gcovr
	@$(MAKE) --no-print-directory BUILD=coverage build/coverage/sbx-net build/coverage/unit-tests \
		$(HELPER_SOURCES:%.c=build/coverage/%)
	@tests/coverage/run '$(FILTER)' $(TESTS)

check-vm: all $(HELPERS)
	tests/vm/run $(OUT) '$(FILTER)' $(TESTS)

check-docker: all $(HELPERS)
	ENGINE=docker tests/vm/run $(OUT) '$(FILTER)' $(TESTS)

# TESTS names files in tests/e2e, FILTER is a pattern for test names, and NETWORKS files run at once.
check-e2e: all manual $(HELPERS)
	tests/e2e/parallel $(OUT) '$(FILTER)' $(TESTS)

# These two download programs into build/extra, and are too slow for every change.
check-tools check-agents: check-%: all $(HELPERS)
	tests/$*/install
	tests/network/enter $(OUT) tests/e2e/run '$(FILTER)' $(patsubst tests/%,../%,$(wildcard tests/$*/*.bats))

check-podman: all $(HELPERS)
	tests/install-packages podman runc uidmap catatonit busybox-static
	$(if $(filter agents.bats,$(TESTS)),tests/install-packages default-jdk-headless && tests/agents/install)
	tests/network/enter $(OUT) tests/podman/run '$(FILTER)' $(addprefix ../podman/,$(or $(TESTS),container.bats files.bats))

demo: all $(HELPERS)
	@tests/network/enter $(OUT) tests/demo

bench: all $(HELPERS)
	@tests/install-packages bubblewrap haproxy time wrk nghttp2-client $(if $(shell command -v npm),,npm)
	@$(if $(filter snapshots%,$(or $(PARTS),snapshots)),tests/bench/make-trees)
	@tests/network/enter $(OUT) as-user python3 -B tests/bench/run.py $(PARTS)

format:
	@clang-format -i $(C_FILES)

lint: lint-format lint-types lint-includes lint-shell lint-assertions lint-python \
	$(addprefix lint-tidy/,$(filter %.c,$(C_FILES)))

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-types: $(EMBEDDED)
	@$(COMPILE) $(TYPE_WARNINGS) -Werror -fsyntax-only $(SOURCES) $(INIT_MAIN)

lint-includes:
	@tests/lint-includes

lint-shell:
	@shellcheck --external-sources $(SCRIPTS)

lint-assertions:
	@tests/lint-assertions $(shell find tests -name '*.bats' -o -name '*.bash') tests/install/steps tests/demo

lint-python:
	@pyflakes3 tests

# The analyser gets the budget for each function of its shallow mode. The default takes twice as long.
ANALYSER := -Xclang -analyzer-config -Xclang max-nodes=75000
lint-tidy/%: $(EMBEDDED)
	@output=$$(clang-tidy --quiet $* -- $(LANGUAGE) $(WARNINGS) $(ANALYSER) 2>&1) || { echo "$$output"; exit 1; }

-include $(OBJECTS:.o=.d) $(INIT_OBJECTS:.o=.d) $(UNIT_OBJECTS:.o=.d) $(FUZZERS:=.d)

endif

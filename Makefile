# make              builds ./sbx-net          make demo     shows real runs, offline
# make deps         installs Debian packages  make check    runs every test
# make install      honours DESTDIR, prefix   make lint     runs the linters (make format fixes layout)
# SANITIZE=1        adds ASan and UBSan       make bench    measures us beside our peers

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
JOBS ?= $(shell nproc)

# These goals must work before the libraries are there, so they only start a second make, which
# configures. That is what lets `make deps check` be one command on a fresh machine.
BUILD_GOALS := all install uninstall demo check check-unit check-e2e check-tools check-agents \
	check-corpus check-podman check-vm coverage fuzz bench lint format

ifndef CONFIGURED

.PHONY: $(BUILD_GOALS) deps clean distclean
.NOTPARALLEL:

$(BUILD_GOALS): build/config.mk
	@$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS)) CONFIGURED=1 $@

configure: configure.ac
	@command -v autoconf >/dev/null || { echo 'autoconf is missing. Run: make deps' >&2; exit 1; }
	autoconf --force

build/config.mk: configure config.mk.in
	mkdir -p build
	./configure --quiet
	mv config.log config.status build/

deps:
	tests/install-packages

clean:
	rm -rf sbx-net build/plain build/sanitize build/fuzz build/coverage

distclean:
	rm -rf sbx-net build configure configure~ autom4te.cache config.log config.status

else

include build/config.mk
.PHONY: $(BUILD_GOALS) $(addprefix lint-,format types shell python)

FOLDERS := common allowlist audit router proxy launcher
SOURCES := $(sort $(shell find $(FOLDERS) -name '*.c'))
UNIT_SOURCES := $(wildcard tests/unit/*.c)
FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
HELPER_SOURCES := $(wildcard tests/helpers/*.c)
C_FILES := $(sort $(shell find $(FOLDERS) tests -name '*.[ch]'))
SCRIPTS := .ci/run $(shell grep -rIlE '^\#!.*(bash|bats|/sh)|shellcheck shell=' tests)
PRESETS := $(sort $(wildcard allowlist/presets/*.list))

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wundef -Wwrite-strings
TYPE_WARNINGS := -Wconversion -Wno-sign-conversion -Wstrict-prototypes -Wmissing-prototypes -Wcast-qual
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection

ifeq ($(SANITIZE),1)
OUT := build/sanitize
VARIANT := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else ifeq ($(BUILD),fuzz)
OUT := build/fuzz
CC := clang
VARIANT := -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
FUZZ_MAIN := -fsanitize=fuzzer
else ifeq ($(BUILD),coverage)
OUT := build/coverage
VARIANT := --coverage -fprofile-update=atomic
COUNTERS := $(OUT)/tests/coverage/counters.o
$(OUT)/sbx-net: LDFLAGS += -Wl,--wrap=cell_enter,--wrap=proxy_run
else
OUT := build/plain
VARIANT := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
endif

LANGUAGE := -std=gnu17 -D_GNU_SOURCE -DSBX_NET_VERSION='"$(VERSION)"' -I. -I$(OUT) \
	$(patsubst -I%,-isystem %,$(DEPS_CFLAGS))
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

install: all
	install -D -m 755 $(OUT)/sbx-net $(DESTDIR)$(bindir)/sbx-net

uninstall:
	rm -f $(DESTDIR)$(bindir)/sbx-net

$(OUT)/unit-tests: $(UNIT_OBJECTS) $(LIBRARY_OBJECTS)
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

coverage:
	@tests/install-packages gcovr
	@$(MAKE) --no-print-directory BUILD=coverage build/coverage/sbx-net build/coverage/unit-tests \
		$(HELPER_SOURCES:%.c=build/coverage/%)
	@tests/coverage/run

check-vm: all $(HELPERS)
	tests/vm/run $(OUT) '$(FILTER)' $(TESTS)

# TESTS names files in tests/e2e, and FILTER is a pattern for test names.
check-e2e: all $(HELPERS)
	tests/network/enter $(OUT) tests/e2e/run '$(FILTER)' $(TESTS)

# These two download programs into build/extra, and are too slow for every change.
check-tools check-agents: check-%: all $(HELPERS)
	tests/$*/install
	tests/network/enter $(OUT) tests/e2e/run '$(FILTER)' ../$*/$*.bats

check-podman: all $(HELPERS)
	tests/install-packages podman runc uidmap catatonit busybox-static
	tests/network/enter $(OUT) tests/podman/run '$(FILTER)' ../podman/podman.bats

demo: all $(HELPERS)
	@tests/network/enter $(OUT) tests/demo

bench: all $(HELPERS)
	@tests/install-packages bubblewrap haproxy wrk nghttp2-client $(if $(shell command -v npm),,npm)
	@tests/network/enter $(OUT) as-user python3 -B tests/bench/run.py $(PARTS)

format:
	@clang-format -i $(C_FILES)

lint: lint-format lint-types lint-shell lint-python \
	$(addprefix lint-tidy/,$(filter %.c,$(C_FILES)))

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-types: $(EMBEDDED)
	@$(COMPILE) $(TYPE_WARNINGS) -Werror -fsyntax-only $(SOURCES)

lint-shell:
	@shellcheck --external-sources $(SCRIPTS)

lint-python:
	@pyflakes3 tests

lint-tidy/%: $(EMBEDDED)
	@output=$$(clang-tidy --quiet $* -- $(LANGUAGE) $(WARNINGS) 2>&1) || { echo "$$output"; exit 1; }

-include $(OBJECTS:.o=.d) $(UNIT_OBJECTS:.o=.d) $(FUZZERS:=.d)

endif

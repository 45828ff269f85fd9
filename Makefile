# `make` builds build/throng and installs nothing. `make help` lists the other targets.

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
VENV ?= $(BUILD)/venv
FUZZ_SECONDS ?= 15
SOAK_SECONDS ?= 60

MSGPACK := $(shell pkg-config --exists msgpack-c 2>/dev/null && echo msgpack-c || echo msgpack)
LUA := $(shell pkg-config --exists lua5.4 2>/dev/null && echo lua5.4 || echo lua)
LIBRARIES := libzmq libsodium $(MSGPACK) libcurl libnghttp2 openssl jansson yaml-0.1 zlib \
	libpcre2-8 libutf8proc $(LUA) libcbor libmicrohttpd ncursesw

PROJECT_CFLAGS = -std=c11 -D_GNU_SOURCE -pthread -I. -Wall -Wextra -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla $(WERROR) $(SANITIZE) $(LIBRARY_CFLAGS)
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
LIBRARY_LIBS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) -lm -pthread
COMPILE = $(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS)
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

LAYERS := $(wildcard common worker master sim cli)
SOURCES := $(sort $(shell find $(LAYERS) -name '*.c'))
CORE_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out %/main.c,$(SOURCES)))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/unit/support/*.c))
STATISTICS := $(patsubst tests/statistics/%.c,$(BUILD)/statistics/%,$(wildcard tests/statistics/*.c))
TOOLS := $(patsubst tests/tools/%.c,$(BUILD)/tools/%,$(wildcard tests/tools/*.c))
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzzers/%,$(wildcard tests/fuzz/fuzz_*.c))
DESCRIPTIONS := $(addprefix $(BUILD)/share/throng.,1 bash zsh fish)
C_FILES = $(sort $(shell find $(LAYERS) $(wildcard tests) -name '*.[ch]'))
TYPED_PYTHON = $(sort $(shell find $(wildcard scripts tests) -name '*.py' ! -name 'test_*' ! -name conftest.py))

# pkg-config was asked when this file was read. So a target that installs packages builds in a
# second make, which asks again.
AGAIN = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc)) VENV=$(VENV)
SANITIZED = BUILD=$(BUILD)/asan WERROR=-Werror SANITIZE='$(SANITIZERS)'
WITH_BUILD = THRONG_TEST_BUILD="$(abspath $(BUILD))"
PYTEST = $(WITH_BUILD) $(VENV)/bin/python -m pytest $(PYTEST_ARGS)

.SECONDARY:
.DELETE_ON_ERROR:
.PHONY: all help clean docs demo test test-sanitize test-llama test-nginx \
	test-docs test-tokenizers test-hosts lint format fuzz bench bench-streams bench-tokenizer bench-workloads \
	bench-cluster bench-scripts bench-report test-html test-prometheus unit programs fuzzers \
	bench-peers bench-memory test-statistics test-capacity test-compat test-vllm test-soak test-verdict \
	test-locust FORCE

all: $(BUILD)/throng $(DESCRIPTIONS) ## Build build/throng; installs nothing, and names what is missing

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile deploy/*.mk |\
		awk -F'|' '{ printf "make %-15s %s\n", $$1, $$2 }'
	@echo
	@echo "Targets marked * first install the packages that they lack, and say which."
	@echo "Variables: BUILD, CC, CFLAGS, LDFLAGS, PREFIX, DESTDIR, FUZZ_SECONDS, SOAK_SECONDS, PYTEST_ARGS"

clean: ## Remove all that was built
	rm -rf "$(BUILD)"

demo: ## * Run a simulated server, a master and two workers for ten seconds
	@scripts/packages.sh install build
	@$(MAKE) -s $(AGAIN) all
	@scripts/demo.sh $(BUILD)/throng

test: ## * Run the unit and end-to-end tests
	@scripts/packages.sh install build test
	@scripts/venv.sh $(VENV) tests/requirements.txt
	@$(MAKE) -s $(AGAIN) programs
	@$(MAKE) $(AGAIN) unit
	$(PYTEST) --numprocesses 3 --dist worksteal tests/e2e

test-sanitize: ## * The same under AddressSanitizer and UndefinedBehaviorSanitizer
	@scripts/sanitized.sh $(BUILD)/asan/reports $(MAKE) $(AGAIN) $(SANITIZED) test

test-soak: ## * Run for SOAK_SECONDS under those two, while workers come and go and servers fail
	@scripts/packages.sh install build test
	@scripts/venv.sh $(VENV) tests/requirements.txt
	@$(MAKE) -s $(AGAIN) $(SANITIZED) all
	SOAK_SECONDS=$(SOAK_SECONDS) THRONG_TEST_BUILD="$(abspath $(BUILD))/asan" \
		scripts/sanitized.sh $(BUILD)/asan/reports $(VENV)/bin/python -m pytest tests/soak

test-statistics: ## * Test confidence intervals and comparisons on thousands of simulated runs
	@scripts/packages.sh install build test
	@$(MAKE) -s $(AGAIN) $(STATISTICS)
	$(foreach test,$(STATISTICS),$(test) &&) true

test-capacity: ## * Test whole sweeps and searches
	@scripts/packages.sh install build test
	@scripts/venv.sh $(VENV) tests/requirements.txt
	@$(MAKE) -s $(AGAIN) all
	$(PYTEST) --numprocesses 2 --dist worksteal tests/capacity

test-docs: ## * Run the commands of the README and the manual; needs root
	@scripts/packages.sh install build test docs
	@scripts/venv.sh $(VENV) tests/requirements.txt tests/requirements-docs.txt
	@$(MAKE) -s $(AGAIN) all
	PATH="$$PATH:/usr/sbin" $(PYTEST) --numprocesses 6 --maxschedchunk 1 tests/docs

test-compat: ## * Test the stand-ins for other benchmarks, flag by flag
	@scripts/packages.sh install build test
	@scripts/venv.sh $(VENV) tests/requirements.txt
	@$(MAKE) -s $(AGAIN) all
	$(PYTEST) --numprocesses 3 --dist worksteal tests/compat

test-vllm: ## * Compare `throng compat vllm` with the real `vllm bench serve`
	@scripts/packages.sh install build test
	@scripts/venv.sh $(VENV) tests/requirements.txt
	@command -v vllm >/dev/null || PIP_NO_DEPS=1 scripts/venv.sh $(BUILD)/venv-vllm tests/requirements-vllm.txt
	@$(MAKE) -s $(AGAIN) all
	command -v vllm >/dev/null || export VLLM_PYTHON="$(abspath $(BUILD))/venv-vllm/bin/python"; \
		$(PYTEST) tests/peers/test_vllm.py

test-locust: ## * Run the stand-in for Locust beside the real one
	@scripts/packages.sh install build test
	@scripts/venv.sh $(VENV) tests/requirements.txt
	@scripts/venv.sh $(BUILD)/venv-locust tests/requirements-locust.txt
	@$(MAKE) -s $(AGAIN) all
	PATH="$(abspath $(BUILD))/venv-locust/bin:$$PATH" $(PYTEST) tests/peers/test_locust.py

test-verdict: ## * Test the verdict with a starved worker, and with an overloaded server
	@scripts/packages.sh install build test
	@scripts/venv.sh $(VENV) tests/requirements.txt
	@$(MAKE) -s $(AGAIN) all
	$(PYTEST) tests/verdict

test-llama: ## * Test against a real llama.cpp server
	@scripts/packages.sh install build test
	@scripts/venv.sh $(VENV) tests/requirements.txt tests/requirements-llama.txt
	@$(MAKE) -s $(AGAIN) all
	folder=$$(scripts/llama_server.sh $(BUILD)/llama) && PATH="$$PATH:$$folder" $(PYTEST) tests/llama

test-nginx: ## * Test TLS and HTTP/2 through a real nginx
	@scripts/packages.sh install build test nginx
	@scripts/venv.sh $(VENV) tests/requirements.txt
	@$(MAKE) -s $(AGAIN) all $(BUILD)/tools/http_driver
	PATH="$$PATH:/usr/sbin" $(PYTEST) tests/nginx

test-html: ## * Test the HTML report in Chromium
	@scripts/packages.sh install build test browser
	@scripts/venv.sh $(VENV) tests/requirements.txt
	@$(MAKE) -s $(AGAIN) all
	$(PYTEST) tests/html

test-prometheus: ## * Test /metrics and the dashboard's queries with a real Prometheus
	@scripts/packages.sh install build test prometheus
	@scripts/venv.sh $(VENV) tests/requirements.txt
	@$(MAKE) -s $(AGAIN) all
	$(PYTEST) tests/prometheus

test-tokenizers: ## * Compare the tokenizer with Hugging Face's, on files from their hub
	@scripts/packages.sh install build test
	@scripts/venv.sh $(VENV) tests/requirements.txt
	@$(MAKE) -s $(AGAIN) $(BUILD)/tools/tokenizer_probe
	$(PYTEST) tests/tokenizers

test-hosts: ## * Test across network and time namespaces, cgroups and ssh; needs root
	@scripts/packages.sh install build test hosts
	@scripts/venv.sh $(VENV) tests/requirements.txt
	@$(MAKE) -s $(AGAIN) all
	PATH="$$PATH:/usr/sbin" $(PYTEST) tests/hosts

include deploy/install.mk deploy/checks.mk

# mypy takes one folder at a time, since two may each have a module of the same name.
lint: ## * Check warnings, format, static analysis, types and layers
	@scripts/packages.sh install build test lint
	@scripts/venv.sh $(VENV) tests/requirements.txt tests/requirements-llama.txt
	$(VENV)/bin/python scripts/check_layers.py
	@echo clang-format; clang-format --dry-run -Werror $(C_FILES)
	$(VENV)/bin/ruff check scripts tests
	$(VENV)/bin/ruff format --check scripts tests
	$(foreach folder,$(sort $(dir $(TYPED_PYTHON))),\
		$(VENV)/bin/mypy --strict $(filter $(folder)%,$(TYPED_PYTHON)) &&) true
	$(MAKE) -s $(AGAIN) BUILD=$(BUILD)/lint WERROR=-Werror every-object
	$(MAKE) -s $(AGAIN) BUILD=$(BUILD)/lint WERROR=-Werror --keep-going tidy

format: ## * Format the C and the Python
	@scripts/packages.sh install test lint
	@scripts/venv.sh $(VENV) tests/requirements.txt
	@clang-format -i $(C_FILES)
	@$(VENV)/bin/ruff format scripts tests

fuzz: ## * Run each fuzzer, or those in FUZZ_NAMES, for FUZZ_SECONDS
	@scripts/packages.sh install build clang
	@scripts/packages.sh install fuzz
	@$(MAKE) -s $(AGAIN) BUILD=$(BUILD)/fuzz CC=clang \
		SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link' fuzzers
	@scripts/fuzz.sh $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ_NAMES)

bench: ## * Measure the generator's own cost and accuracy
	@status=0; for part in streams peers memory scripts tokenizer workloads cluster report; do \
		$(MAKE) $(AGAIN) bench-$$part || status=1; done; exit $$status

bench-streams: ## * Only Throng's own cost, accuracy and punctuality
	@scripts/packages.sh install build python wrk
	@$(MAKE) -s $(AGAIN) all $(BUILD)/bench/floor_client
	$(WITH_BUILD) PYTHONPATH=tests/e2e python3 tests/bench/bench.py $(BENCH_ARGS)

bench-peers: ## * Only Throng beside the other load generators on PATH
	@scripts/packages.sh install build test nginx wrk
	@$(MAKE) -s $(AGAIN) all $(BUILD)/bench/floor_client
	$(WITH_BUILD) PYTHONPATH=tests/e2e python3 tests/bench/peer_bench.py $(PEER_ARGS)

bench-memory: ## * Only whether memory stays flat for ten minutes
	@scripts/packages.sh install build python
	@$(MAKE) -s $(AGAIN) all
	$(WITH_BUILD) PYTHONPATH=tests/e2e python3 tests/bench/memory_bench.py $(MEMORY_ARGS)

bench-scripts: ## * Only the cost of scripted users, beside the built-in one and Locust
	@scripts/packages.sh install build test
	@command -v locust >/dev/null || scripts/venv.sh $(BUILD)/venv-locust tests/requirements-locust.txt
	@$(MAKE) -s $(AGAIN) all
	$(WITH_BUILD) PYTHONPATH=tests/e2e PATH="$$PATH:$(abspath $(BUILD))/venv-locust/bin" \
		python3 tests/bench/script_bench.py $(SCRIPT_ARGS)

bench-tokenizer: ## * Only the tokenizer's speed
	@scripts/packages.sh install build test
	@scripts/venv.sh $(VENV) tests/requirements.txt
	@scripts/venv.sh $(BUILD)/venv-tokenizers-latest tests/requirements-tokenizers-latest.txt
	@$(MAKE) -s $(AGAIN) $(BUILD)/bench/tokenizer_timer
	$(WITH_BUILD) PYTHONPATH=tests/e2e $(VENV)/bin/python tests/bench/tokenizer_bench.py \
		$(VENV)/bin/python $(BUILD)/venv-tokenizers-latest/bin/python

bench-workloads: ## * Only the start-up, memory and punctuality of large datasets and traces
	@scripts/packages.sh install build python
	@$(MAKE) -s $(AGAIN) all
	$(WITH_BUILD) PYTHONPATH=tests/e2e python3 tests/bench/workload_bench.py $(WORKLOAD_ARGS)

bench-cluster: ## * Only the master's cost with 200 workers
	@scripts/packages.sh install build python
	@$(MAKE) -s $(AGAIN) all
	$(WITH_BUILD) PYTHONPATH=tests/e2e python3 tests/bench/cluster_bench.py $(CLUSTER_ARGS)

bench-report: ## * Only the time and size of a report from a day's record
	@scripts/packages.sh install build python
	@$(MAKE) -s $(AGAIN) all $(BUILD)/bench/day_record
	$(WITH_BUILD) PYTHONPATH=tests/e2e python3 tests/bench/report_bench.py

unit: $(UNIT_TESTS) ## Run only the unit tests
	@$(MAKE) -s $(AGAIN) --keep-going --output-sync=target $(addsuffix .run,$^)
	@echo "All $(words $^) unit test programs passed."

$(BUILD)/unit/%.run: FORCE
	@echo $(basename $@); $(basename $@) 2>&1

docs: $(BUILD)/tools/options_page ## Write docs/options.md from the option tables
	$< > $(BUILD)/options.md
	cp $(BUILD)/options.md docs/options.md

programs: all $(UNIT_TESTS) $(TOOLS)
fuzzers: $(FUZZERS) $(BUILD)/tools/protocol_seeds

# Two files remember the flags and the list of sources, so that a change in either rebuilds.
FLAGS := $(strip $(COMPILE) $(LDFLAGS) $(LIBRARY_LIBS))
MEMBERS := $(strip $(CORE_OBJECTS) $(UNIT_SUPPORT))
ifneq ($(FLAGS),$(shell cat $(BUILD)/flags 2>/dev/null))
$(BUILD)/flags: $(if $(ANY_FLAGS),,FORCE)
endif
ifneq ($(MEMBERS),$(shell cat $(BUILD)/members 2>/dev/null))
$(BUILD)/members: FORCE
endif

$(BUILD)/flags:
	@CC='$(CC)' scripts/packages.sh check build
	@mkdir -p $(@D)
	@printf '%s\n' '$(subst ','\'',$(FLAGS))' > $@

$(BUILD)/members:
	@mkdir -p $(@D)
	@echo $(MEMBERS) > $@

$(BUILD)/obj/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/obj/worker/script/library.o: $(wildcard worker/script/lua/*.lua)
$(BUILD)/obj/master/report/html/page.o: $(wildcard master/report/html/assets/*)

$(BUILD)/libthrong.a: $(CORE_OBJECTS) $(BUILD)/members
	rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

$(BUILD)/libsupport.a: $(UNIT_SUPPORT) $(BUILD)/members
	rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

$(BUILD)/throng: $(BUILD)/obj/cli/main.o $(BUILD)/libthrong.a
	$(LINK)

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/libsupport.a $(BUILD)/libthrong.a
	@mkdir -p $(@D)
	$(LINK) -lcmocka

$(BUILD)/statistics/%: $(BUILD)/obj/tests/statistics/%.o $(BUILD)/libsupport.a $(BUILD)/libthrong.a
	@mkdir -p $(@D)
	$(LINK) -lcmocka

# Small programs that the Python tests and benchmarks drive.
$(BUILD)/tools/%: $(BUILD)/obj/tests/tools/%.o $(BUILD)/libthrong.a
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.o $(BUILD)/libthrong.a
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/libthrong.a
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer

# A file is analyzed again only when its object is rebuilt, which follows its headers too.
$(BUILD)/tidy/%.ok: %.c $(BUILD)/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(PROJECT_CFLAGS) > $@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

.PHONY: every-object tidy
every-object: $(patsubst %.c,$(BUILD)/obj/%.o,$(filter %.c,$(C_FILES)))
tidy: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

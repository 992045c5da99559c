BUILD ?= build
CFLAGS ?= -O2 -g
MPICC ?= mpicc
PYTHON := /usr/bin/python3
PACKAGES := glib-2.0 gio-2.0 jansson isl netcdf

# The environment of packaging/environment.yml has newer compilers, which warn of new things.
ifneq ($(wildcard $(CONDA_PREFIX)/include/clang-c),)
LLVM := $(CONDA_PREFIX)
PREFIX ?= $(CONDA_PREFIX)
else
LLVM := /usr/lib/llvm-19
PREFIX ?= /usr/local
WERROR := -Werror
endif

.PHONY: all setup demo test unit-tests lint bench install deb clean flags
all:

# What follows asks pkg-config about libraries that `setup` may be about to install,
# so the other goals of that command line run in a make of their own.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
LATER_GOALS := $(filter-out setup,$(MAKECMDGOALS))
$(LATER_GOALS): setup
	@:
setup:
	scripts/setup $(if $(filter-out all demo install deb,$(or $(LATER_GOALS),test)),,--no-tests)
	$(if $(LATER_GOALS),$(MAKE) $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) $(LATER_GOALS))
else

MPI_HEADERS := $(filter -I%,$(shell $(MPICC) -show))
system_headers = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(1)) $(MPI_HEADERS))
WARNINGS := -std=gnu11 -Wall -Wextra -Wshadow -Wno-psabi $(WERROR)
RUNTIME_FLAGS := -Iinclude -Iruntime -I. -fopenmp $(call system_headers,netcdf)
TOOL_FLAGS := -Isrc -I. -Iinclude -Iruntime -fopenmp-simd -isystem $(LLVM)/include \
              $(call system_headers,$(PACKAGES))
# With -L, LLVM's own libgomp would take the place of gcc's wherever it is installed.
TOOL_LIBS := $(shell pkg-config --libs $(PACKAGES)) $(LLVM)/lib/libclang.so -lmetis -lm \
             -fopenmp $(filter -L% -l% -Wl%,$(shell $(MPICC) -show))
RUNTIME_LIBS := -fopenmp $(shell pkg-config --libs netcdf) -lsleef -lm

sources_in = $(sort $(shell find $(wildcard $(1)) /dev/null -name '*.c'))
TOOL_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(call sources_in,src layout)) $(BUILD)/embedded.o
RUNTIME_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(call sources_in,runtime))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
UNIT_HELPERS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))
# The tool takes from the runtime only what it calls: the estimator, and the engine that it runs dry.
LIBRARIES := $(BUILD)/libcompiler.a $(BUILD)/libruntime.a

all: $(BUILD)/yaolayout

$(BUILD)/yaolayout: $(BUILD)/src/cli/main.o $(TOOL_OBJECTS) $(BUILD)/libruntime.a
	$(CC) $(CFLAGS) $^ $(TOOL_LIBS) -o $@

$(BUILD)/libcompiler.a: $(filter-out %/cli/main.o,$(TOOL_OBJECTS))
$(BUILD)/libruntime.a: $(RUNTIME_OBJECTS)
$(LIBRARIES):
	@mkdir -p $(@D) && rm -f $@
	$(AR) qcsT $@ $^

EMBEDDED := $(sort $(shell find include runtime -name '*.[ch]' -o -name '*.mk'))
$(BUILD)/embedded.o: $(EMBEDDED) $(sort $(dir $(EMBEDDED))) scripts/embed
	@mkdir -p $(@D)
	scripts/embed $(EMBEDDED) | $(CC) $(WARNINGS) $(TOOL_FLAGS) -x c -c - -o $@

$(BUILD)/src/cli/measure/training.o: src/cli/measure/training_model.c.in

$(BUILD)/runtime/%.o: runtime/%.c
	@mkdir -p $(@D)
	$(MPICC) $(WARNINGS) $(CFLAGS) -fwrapv -ffp-contract=off $(RUNTIME_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) $(CFLAGS) $(TOOL_FLAGS) -MMD -MP -c $< -o $@

$(UNIT_TESTS): %: %.o $(UNIT_HELPERS) $(LIBRARIES)
	$(MPICC) $(CFLAGS) $^ $(TOOL_LIBS) $(RUNTIME_LIBS) $(shell pkg-config --libs check) -o $@

unit-tests: $(UNIT_TESTS)

test: all unit-tests
	YAOLAYOUT=$(BUILD)/yaolayout $(PYTHON) -m pytest -n auto

demo: all
	examples/tsunami/demo $(BUILD)/yaolayout $(BUILD)/demo

# make bench BENCH="shallow wave3d --size large"
bench: all
	YAOLAYOUT=$(BUILD)/yaolayout $(PYTHON) scripts/bench.py $(BENCH)
	$(if $(PEERS),$(MAKE) bench-peers BENCH="$(PEERS)",@echo "PEERS is not set, so no rival was run")
	$(if $(BENCH),,$(MAKE) bench-long_runs BENCH="wide long" && $(MAKE) bench-planner)

# make bench-shots runs scripts/bench_shots.py, and so on.
bench-%: all
	YAOLAYOUT=$(BUILD)/yaolayout $(PYTHON) scripts/bench_$*.py $(BENCH)

lint:
	scripts/lint

# For scripts/lint.
flags:
	@echo $(WARNINGS) $(TOOL_FLAGS) $(RUNTIME_FLAGS)

install: all
	install -D $(BUILD)/yaolayout "$(DESTDIR)$(PREFIX)/bin/yaolayout"
	packaging/manual $(BUILD)/yaolayout "$(PREFIX)/share/doc/yaolayout" >$(BUILD)/yaolayout.1
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/man/man1" $(BUILD)/yaolayout.1
	install -D -m 644 packaging/completion.bash \
	    "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/yaolayout"
	install -d "$(DESTDIR)$(PREFIX)/share/doc/yaolayout"
	tar -c --exclude=__pycache__ --mode=go=rX README.md CHANGELOG.md docs examples \
	    include/yaolayout/library.h scripts/packages.txt scripts/slurm-local | \
	    tar -xp --no-same-owner -C "$(DESTDIR)$(PREFIX)/share/doc/yaolayout"

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) --old-file=all install PREFIX=/usr DESTDIR=$(BUILD)/deb
	packaging/deb $(BUILD)/deb $(BUILD)

clean:
	rm -rf $(BUILD)

-include $(patsubst %.o,%.d,$(TOOL_OBJECTS) $(RUNTIME_OBJECTS) $(UNIT_HELPERS) $(UNIT_TESTS:=.o))
endif

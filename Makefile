# Sets up what each target needs. Firmware is built in app/, against your own RIOT.

PYTHON ?= python3
BIN := .venv/bin
FUZZ_S ?= 600

# The tests start hundreds of nodes, and each would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

RUN_PACKAGES := gcc libc6-dev libmbedtls-dev libsodium-dev
ARM_PACKAGES := gcc-arm-none-eabi libnewlib-arm-none-eabi
FUZZ_PACKAGES := clang libclang-rt-dev
TEST_PACKAGES := $(ARM_PACKAGES) $(FUZZ_PACKAGES) tshark libcoap3-bin mosquitto mosquitto-clients \
  prometheus chromium
LINT_PACKAGES := cppcheck

C_FOLDERS := $(wildcard app examples modules sys tests tools)
C_FILES := $(shell find $(C_FOLDERS) -name bin -prune -o -name fixtures -prune -o -name '*.[ch]' -print)
ENGINE_FILES := $(filter modules/% sys/% tools/%,$(C_FILES)) $(wildcard tools/binding/*.cffi)

.PHONY: help demo test lint format bench fuzz clean

help:
	@echo "make demo     send a message through a network of Linux nodes"
	@echo "make test     run the tests; FIRMWARE=ELF adds those on RIOT native, SLOW=1 the long ones"
	@echo "make lint     run the linters; make format mends the layout"
	@echo "make bench    count instructions on emulated Cortex-M cores, and time the Linux mixes"
	@echo "make fuzz     run each fuzz target for FUZZ_S=$(FUZZ_S) seconds"

demo: .venv/built
	@$(BIN)/sphinxnet demo

test: .venv/built .venv/dev
	@.ci/need-packages $(TEST_PACKAGES)
	$(BIN)/pytest -q -n 3 --dist worksteal $(if $(FIRMWARE),--firmware="$(FIRMWARE)") \
	  $(if $(IMAGES),--images="$(IMAGES)") $(if $(SLOW),--slow)

lint: .venv/built .venv/dev
	@.ci/need-packages $(LINT_PACKAGES)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	@$(BIN)/clang-format --dry-run --Werror $(C_FILES)
	@cppcheck --quiet --error-exitcode=1 --std=c11 --enable=warning,performance,portability \
	  --inline-suppr -j 2 $(addprefix -I,modules modules/sphinx $(wildcard modules/*/include sys/*/*/include)) \
	  $(filter %.c,$(C_FILES))

format: .venv/dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	@$(BIN)/clang-format -i $(C_FILES)

bench: .venv/built
	@.ci/need-packages $(ARM_PACKAGES) mosquitto mosquitto-clients
	@$(BIN)/sphinxnet bench --linux

fuzz: .venv/built .venv/dev
	@.ci/need-packages $(FUZZ_PACKAGES)
	$(BIN)/pytest -rP tests/fuzz --fuzz-seconds $(FUZZ_S) --timeout 0

clean:
	rm -rf .venv build dist *.egg-info tools/binding/*.so tools/lab/sim/*.so

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || .ci/need-packages python3-venv
	@$(PYTHON) -c 'import os, sys, sysconfig; \
	  sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' \
	  || .ci/need-packages python3-dev
	$(PYTHON) -m venv .venv

.venv/built: pyproject.toml tools/binding/build.py $(ENGINE_FILES) | $(BIN)/pip
	@.ci/need-packages $(RUN_PACKAGES)
	$(BIN)/pip install -q --disable-pip-version-check -e '.[bench,bridge,lab]'
	@touch $@

.venv/dev: pyproject.toml | .venv/built
	$(BIN)/pip install -q --disable-pip-version-check -e '.[dev]'
	@touch $@

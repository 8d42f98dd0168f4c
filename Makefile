# Short names for everyday jobs; `make help` lists them. CMake does the building.

PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
export JOBS TARGETS
# The scripts must judge the folder that these targets have just built.
override export EXACTQ_BUILD := $(CURDIR)/build
export CMAKE_GENERATOR ?= Ninja

BUILD_PACKAGES := packages.txt tests/packages.txt
TEST_PACKAGES := $(wildcard $(addsuffix /packages.txt,adapters fuzz reports))
CTEST_FLAGS = --parallel $(JOBS) $(if $(TESTS),--tests-regex '$(TESTS)')

# $(call build,CMAKE_TARGET,PACKAGE_LISTS) installs what is missing, then configures and builds.
define build
@scripts/install-packages $(BUILD_PACKAGES) $(2)
@cmake --list-presets >/dev/null 2>&1 || { echo "exactq: needs CMake 3.21 or later" >&2; exit 2; }
@cmake --preset release $(CMAKE_FLAGS) >/dev/null
@cmake --build --preset release --parallel $(JOBS) --target $(1)
endef

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all fuzz fuzz-minimize test test-long prove bench report frameworks docs lint install \
        package wheel clean help

all: ## Build the libraries, build/exactq and the workers
	$(call build,products)

fuzz: ## Fuzz every harness against every target, for FUZZ_SECONDS in all
	$(call build,exactq_cli,fuzz/packages.txt)
	@scripts/run fuzz

fuzz-minimize: ## Minimize the grown corpus back into corpus/seeds
	$(call build,products,fuzz/packages.txt)
	@scripts/run fuzz-minimize

test: ## Run the tests, or those that match the pattern TESTS
	$(call build,all,$(TEST_PACKAGES))
	@ctest --preset quick $(CTEST_FLAGS)

test-long: ## Run the slow tests: installing, packaging, full sweeps, AVX-512 under Bochs
	$(call build,all,$(TEST_PACKAGES) cmake/packages.txt tests/packages-long.txt)
	@ctest --preset long $(CTEST_FLAGS)

prove: ## Compare the kernels with the reference on every input value, and prove their source
	$(call build,products,scripts/proofs/packages.txt)
	@scripts/run prove
	@scripts/run proofs

bench: ## Print the speed table and write build/bench.json
	@scripts/install-packages $(BUILD_PACKAGES) bench/packages.txt
	@scripts/run bench

report: ## Write build/report/index.html and summary.json; QUICK=1 checks only its main gates
	$(call build,all,$(TEST_PACKAGES))
	@scripts/run report $(if $(filter-out 0 false no off,$(QUICK)),--quick)

frameworks: ## Install ONNX Runtime, PyTorch, TFLite, tflite-micro, TOSA and TVM under build/, and check them
	$(call build,all,adapters/packages.txt)
	@scripts/run frameworks

docs: ## Write the generated pages of docs/reference
	$(call build,exactq_cli)
	@scripts/run docs

lint: ## Check the format and lint of every file, or of FILES; FIX=1 reformats them
	@scripts/install-packages $(BUILD_PACKAGES) $(wildcard */packages.txt)
	@scripts/run lint $(FILES)

install: ## Install under PREFIX (default /usr/local), staged under DESTDIR if that is set
	$(call build,products,fuzz/packages.txt)
	@cmake --install build --prefix "$(PREFIX)"

package: ## Make a .deb and a tarball in build/packages
	$(call build,products,fuzz/packages.txt cmake/packages.txt)
	@cpack --config build/CPackConfig.cmake

wheel: ## Make a self-contained wheel of the Python package in build/packages
	@scripts/install-packages $(BUILD_PACKAGES)
	@CMAKE_ARGS='$(CMAKE_FLAGS)' scripts/run wheel

clean: ## Delete what was built; findings, the grown corpus, records and your own files stay
	@test ! -d build || scripts/run clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-14s %s\n", $$1, $$2}' Makefile
	@echo
	@echo 'Each installs the Debian packages that it lacks; INSTALL_PACKAGES=0 turns that off.'
	@echo 'TARGETS=cortex-m4,helium,rvv also installs those large toolchains; TARGETS=all is the same.'
	@echo 'JOBS limits the cores used, and CMAKE_FLAGS passes options to CMake.'

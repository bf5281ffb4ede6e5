# Everything that this installs or builds goes under build/, but for the extension module, which
# goes beside the Python sources. It needs only a C++20 compiler, make and Python 3.11 or later.

PYTHON ?= python3
PRESET ?= release

VENV := $(CURDIR)/build/venv
export PATH := $(VENV)/bin:$(PATH)
export PYTHONPATH := $(CURDIR)/python$(if $(PYTHONPATH),:$(PYTHONPATH))

# With ccache, the wheel that test-install builds gets its kernels from the build before it.
ifneq ($(shell command -v ccache),)
export CMAKE_CXX_COMPILER_LAUNCHER := ccache
export CCACHE_BASEDIR := /
export CCACHE_DIR ?= $(CURDIR)/build/ccache
endif

CXX_FILES = $(shell find bench examples include python src tests tools -name '*.[ch]pp' -o -name '*.cu' -o -name '*.cuh')

# NVRTC must not be of a later major version than the driver. Without a driver, any will do.
CUDA_MAJOR = $(if $(shell nvidia-smi 2>/dev/null | grep 'CUDA.* Version *: *12'),12,13)
FIND_NVRTC = $$(python -c "from cuda import pathfinder as p; print(p.load_nvidia_dynamic_lib('nvrtc').abs_path)")

.PHONY: demo test lint format test-cpp test-python test-install test-gpu test-long bench library clean

demo: build/demo-venv/.made
	build/demo-venv/bin/pip install --quiet --config-settings=build-dir=build/demo \
	  '.$(if $(shell command -v nvidia-smi),[cu$(CUDA_MAJOR)])'
	PYTHONPATH= build/demo-venv/bin/python examples/demo.py

test: lint test-cpp test-python test-install

lint: build/$(PRESET)/build.ninja
	@clang-format --dry-run --Werror $(CXX_FILES)
	ruff format --check
	ruff check
	mypy
	python tools/tidy.py build/$(PRESET)

format: $(VENV)/.dev
	@clang-format -i $(CXX_FILES)
	ruff format
	ruff check --fix

library: build/$(PRESET)/build.ninja
	cmake --build --preset $(PRESET)

test-cpp: library
	SHOAL_NVRTC="$${SHOAL_NVRTC:-$(FIND_NVRTC)}" ctest --preset $(PRESET)

# Each worker has a core, so more threads in the references' BLAS would only spin.
test-python: export OPENBLAS_NUM_THREADS := 1
test-python: library $(VENV)/.frameworks
	pytest -n auto --dist worksteal
	SHOAL_ISA=avx2 pytest -n auto --dist worksteal -m 'not gpu and not compiler' --ignore-glob='*fuse*'
	SHOAL_ISA=baseline pytest -n auto --dist worksteal -m 'not gpu and not compiler' --ignore-glob='*fuse*'

test-install: $(VENV)/.dev
	pytest tests/install

test-gpu: library $(VENV)/.frameworks $(VENV)/.gpu
	SHOAL_NVRTC="$${SHOAL_NVRTC:-$(FIND_NVRTC)}" tools/test-gpu build/$(PRESET)/tests/cpp/shoal_tests

test-long: library
	SHOAL_NVRTC="$${SHOAL_NVRTC:-$(FIND_NVRTC)}" tools/test-long

bench: library
	python -m bench cpu

clean:
	rm -rf build python/shoal/*.so

build/$(PRESET)/build.ninja: $(VENV)/.dev
	cmake --preset $(PRESET) -DPython_EXECUTABLE='$(VENV)/bin/python'
	touch $@

$(VENV)/.made build/demo-venv/.made:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet 'pip>=25.1'
	touch $@

$(VENV)/.dev: $(VENV)/.made pyproject.toml
	pip install --quiet --group dev --group cu$(CUDA_MAJOR)
	touch $@

$(VENV)/.frameworks: $(VENV)/.dev
	pip install --quiet --group frameworks
	touch $@

$(VENV)/.gpu: $(VENV)/.dev
	pip install --quiet --group gpu-cu$(CUDA_MAJOR)
	touch $@

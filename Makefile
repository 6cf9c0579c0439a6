PYTHON ?= python3
BIN := .venv/bin
TEXT_TESTS := tests/text tests/synthesis/test_tokenizer.py tests/synthesis/test_ssml.py
WINDOWS_PYTEST := tests/windows/python -m pytest -o faulthandler_timeout=1200 -o faulthandler_exit_on_timeout=true

.PHONY: setup test test-quick test-bundled-espeak test-windows test-versions test-clients resolve lint demo docs

setup: .venv/ready

.venv/ready: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[evaluate,naturalness,onnx,notebooks,teacher,prepare,serve,dev]'
	# Only its weights are used, and one of its dependencies needs a compiler.
	$(BIN)/python -m pip install --quiet --no-deps -c constraints.txt resemblyzer
	# A CPU build of torch brings no Triton, whose interpreter and compiler test the GPU kernels.
	[ "$$(uname)" != Linux ] || $(BIN)/python -c 'import triton' 2>/dev/null \
		|| $(BIN)/python -m pip install --quiet --no-deps -c constraints.txt triton
	sh .ci/install-espeak $(BIN)/python
	touch $@

test: setup
	$(BIN)/python -m pytest -n 2 --dist worksteal

test-quick: setup
	$(BIN)/python -m pytest -n 2 --dist worksteal -m 'not slow'

# The other tests use the system's espeak-ng where there is one, and its version reads differently.
test-bundled-espeak: setup
	$(BIN)/python -m pytest -n 2 --bundled-espeak -m 'not slow' $(TEXT_TESTS)

test-windows: setup
	tests/windows/setup
	$(WINDOWS_PYTEST) tests/windows/test_journey.py
	$(WINDOWS_PYTEST) -n 2 --dist worksteal -m 'not slow'

test-versions: setup
	UV=$(BIN)/uv .ci/test-versions oldest
	UV=$(BIN)/uv .ci/test-versions newest

test-clients: setup
	UV=$(BIN)/uv .ci/test-clients

resolve: setup
	UV=$(BIN)/uv .ci/resolve

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: setup
	$(BIN)/tts demo

docs: setup
	$(BIN)/python -c "from TTS.config.render import reference; print(reference(), end='')" > docs/config-reference.md

PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup test lint demo docs

setup: .venv/ready

.venv/ready: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[evaluate,onnx,notebooks,teacher,prepare,serve,dev]'
	sh .ci/install-espeak $(BIN)/python
	touch $@

test: setup
	$(BIN)/python -m pytest -n 2 --dist worksteal

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: setup
	$(BIN)/tts demo

docs: setup
	$(BIN)/python -c "from TTS.config.render import reference; print(reference(), end='')" > docs/config-reference.md

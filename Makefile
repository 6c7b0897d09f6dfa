PYTHON ?= python3
VENV ?= .venv

.PHONY: demo model test test-debian13 lint bench soak

demo: $(VENV)/with-nothing
	$(VENV)/bin/mailsort demo

test: $(VENV)/with-test
	$(VENV)/bin/pytest -n 2 --dist worksteal $(TESTS)

model: $(VENV)/with-nothing
	$(VENV)/bin/python -c 'from tests.support import language_model; language_model.provide()'

# The tests that need Postfix or Dovecot, against Debian 13's. Left out are slow ones that do not
# depend on Dovecot's version.
WITH_SIEVE = $(foreach file,$(shell grep -l sieve-test tests/test_*.py),or $(notdir $(file)))
OF_ANY_VERSION = bare_dovecot or test_providers or test_first_sync or test_imap_faults or test_setup \
	or (test_soak and pipe)
test-debian13: model
	.ci/debian13 -n 2 --dist worksteal \
		-k "(servers or dovecot $(WITH_SIEVE)) and not ($(OF_ANY_VERSION))"

lint: $(VENV)/with-lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/mypy sieve/mailsort-ask
	$(VENV)/bin/mypy sieve/mailsort-keep
	$(VENV)/bin/mypy sieve/mailsort-hand-socket
	$(VENV)/bin/lint-imports

bench: $(VENV)/with-test $(VENV)/with-bench
	$(VENV)/bin/python -m tests.bench $(ONLY)

soak: $(VENV)/with-test
	$(VENV)/bin/python -m tests.soak

$(VENV)/with-%: pyproject.toml
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --editable '.$(subst [nothing],,[$*])'
	touch $@

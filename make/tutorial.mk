.PHONY: test-tutorial

# The page's own pip command takes the versions that the Python client is tested with.
test-tutorial: clients/python/.venv/installed ## Follow docs/tutorial.md, with a judge and without (needs Python 3.11)
	PYTHON_TOOLS="$(CURDIR)/$(<D)/bin" PIP_CONSTRAINT="$(CURDIR)/clients/python/requirements-dev.txt" \
		go test -count 1 ./test/e2e/tutorial

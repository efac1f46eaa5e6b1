# What the release promised. tools/apicheck checks the Go API; test/released, which is part of `make test`, checks the rest.
RELEASE ?= f16714c
RELEASE_SOURCE := bin/release

.PHONY: test-api record-release record-api record-behaviour release-source

test-api: ## Compare the exported Go API with the release's
	go test -C tools/apicheck .
	go run -C tools/apicheck . "$(CURDIR)" released.txt

record-release: record-api record-behaviour ## Write the golden files from the commit RELEASE (needs pg_dump)

record-api: release-source
	go run -C tools/apicheck . "$(CURDIR)/$(RELEASE_SOURCE)" > bin/released.txt
	mv bin/released.txt tools/apicheck/released.txt

# The tests build the program of the module in which they run, which here is the release.
record-behaviour: release-source
	go test -c -o bin/released.test ./test/released
	cd $(RELEASE_SOURCE) && ../released.test -test.run '^TestRecord' -record $(RELEASE) -testdata "$(CURDIR)/test/released/testdata"

release-source:
	rm -rf $(RELEASE_SOURCE)
	mkdir -p $(RELEASE_SOURCE)
	git archive -o $(RELEASE_SOURCE).tar $(RELEASE)
	tar -xf $(RELEASE_SOURCE).tar -C $(RELEASE_SOURCE)

# SEED repeats a run. By default each run has a new one, which it prints.
SEED ?= $(shell date +%s)

.PHONY: test-faults

test-faults: ## Run the fault tests at length (SEED=n repeats a run)
	go test ./test/e2e/replicas -count 1 -timeout 30m -v -run 'TestRandomFaults|TestFrozenDatabase' -faults.long -faults.seed $(SEED)

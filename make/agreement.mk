.PHONY: heuristic-figures
heuristic-figures: ## Measure the heuristics against the labelled conversations in DATA
	@test -n "$(DATA)" || { echo "set DATA to the folder that docs/developers/measurements.md describes" >&2; exit 2; }
	go run ./tools/figures "$(DATA)"

.PHONY: learned-figures
learned-figures: ## Train on the labelled conversations in DATA, for the tables of docs/developers/measurements.md
	@test -n "$(DATA)" || { echo "set DATA to the folder that docs/developers/measurements.md describes" >&2; exit 2; }
	go run ./tools/figures -learned "$(DATA)"

.PHONY: heuristic-figures
heuristic-figures: ## Measure the heuristics against the labelled conversations in DATA
	@test -n "$(DATA)" || { echo "set DATA to the folder that docs/reference/heuristics.md describes" >&2; exit 2; }
	go run ./tools/figures "$(DATA)"

.PHONY: learned-figures
learned-figures: ## Train on the labelled conversations in DATA, for the tables of docs/guides/learning.md
	@test -n "$(DATA)" || { echo "set DATA to the folder that docs/reference/heuristics.md describes" >&2; exit 2; }
	go run ./tools/figures -learned "$(DATA)"

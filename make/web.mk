.PHONY: bench-pages screenshots

bench-pages: ## Time each page over 100,000 conversations, and check what its queries read
	go test -run '^$$' -bench Pages -benchtime 11x -timeout 30m -v ./internal/serve/pages

screenshots: ## Picture each page, light and dark, wide and narrow, in bin/screenshots (needs Chromium)
	mkdir -p bin/screenshots
	SCREENSHOTS="$(CURDIR)/bin/screenshots" go test -run 'Browser(FitsEveryPage|SignsIn|KeepsAPerson)' -count 1 -v ./internal/serve/pages

OAUTH2_PROXY_VERSION := v7.15.6
PINNED_OAUTH2_PROXY := bin/tools/oauth2-proxy-$(OAUTH2_PROXY_VERSION)/oauth2-proxy
OAUTH2_PROXY ?= $(PINNED_OAUTH2_PROXY)

.PHONY: test-sign-on

test-sign-on: $(OAUTH2_PROXY) bin/tools/idp ## Follow docs/guides/sign-on.md with the real oauth2-proxy (OAUTH2_PROXY=path to use your own)
	OAUTH2_PROXY="$(abspath $(OAUTH2_PROXY))" IDP="$(CURDIR)/bin/tools/idp" go test -count 1 -run ^TestOAuth2Proxy ./test/e2e/signon

$(PINNED_OAUTH2_PROXY):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/oauth2-proxy/oauth2-proxy/v7@$(OAUTH2_PROXY_VERSION)

bin/tools/idp: $(wildcard tools/idp/*)
	go build -C tools/idp -o "$(CURDIR)/$@" .

# docs/testing.md describes each target.

# In CI: the race detector, and a skip is a failure.
TESTFLAGS ?= $(if $(CI),-race -strict)
RUNNER = go run ./internal/test/runner
export PATH := $(PATH):$(CURDIR)/.tools/bin:$(CURDIR)/node_modules/.bin

.PHONY: test quick lint format soak bench dist screenshot setup

test: setup
	$(RUNNER) $(TESTFLAGS)

quick: setup
	scripts/quick

lint: setup
	scripts/lint

format: setup
	.tools/bin/golangci-lint fmt
	cd bench && ../.tools/bin/golangci-lint fmt
	node_modules/.bin/prettier --write --log-level warn .

soak: setup
	go test ./internal/test/faults -count=1 -timeout=60m -v -run TestFaults -soak $(if $(SEED),-seed $(SEED))

bench: setup
	cd bench && go run . $(BENCHFLAGS)

dist:
	scripts/dist

screenshot: setup
	node scripts/screenshot.mjs

setup:
	@scripts/setup

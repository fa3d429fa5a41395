# Needs Go, make and, for the sandbox, micromamba.

# A sandbox test mostly waits for the provider, so several run side by side even on two cores.
SANDBOX_TEST_FLAGS ?= -p 3 -parallel 4 -timeout 70m

.PHONY: help build dist sandbox demo test lint bench generate kubeflags baseline first-run go micromamba

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-10s %s\n", $$1, $$2}' Makefile

build: go ## Write bin/paddock and bin/paddock-program
	go build -ldflags "$$(scripts/version-flags.sh)" -o bin/ ./cmd/...

dist: go ## Write the archive of both for GOOS and GOARCH, and its checksum, into DIST or dist/
	scripts/dist.sh "$(DIST)"

sandbox: go micromamba ## Write bin/paddock-sandbox, and install what it runs
	go build -C sandbox -o ../bin/paddock-sandbox ./cmd/paddock-sandbox
	bin/paddock-sandbox install

demo: sandbox ## Take a hub and two clusters up and down in the sandbox
	bin/paddock-sandbox demo

test: sandbox ## Run every test, those in the sandbox too
	go test ./...
	go test -C sandbox $(SANDBOX_TEST_FLAGS) ./...

lint: go micromamba ## Lint and type-check all code
	scripts/lint.sh

bench: sandbox ## Measure paddock plan, and previews and updates in the sandbox; needs Linux
	go test ./acceptance -run '^$$' -bench . -benchtime 30x
	go test -C sandbox ./bench -run '^$$' -bench . -benchtime 1x -timeout 90m

generate: go ## Renew the schema, the config reference, the picture and the examples' plans
	go test ./internal/dev/schema ./internal/cli/diagram -update
	go test ./acceptance -run TestExamplePlans -update

KUBERNETES_VERSIONS = 1.32.3 1.33.4 1.34.3
ETCD_VERSIONS = v3.5.21 v3.6.7

kubeflags: go micromamba ## Renew the table of Kubernetes' flags and feature gates from the real programs; needs Linux
	for v in $(KUBERNETES_VERSIONS); do micromamba create -qy -p $(CURDIR)/bin/kubernetes/$$v -c conda-forge kubernetes-server=$$v || exit; done
	go run ./internal/dev/kubeflags -etcd "$(ETCD_VERSIONS)" $(KUBERNETES_VERSIONS:%=bin/kubernetes/%/bin) > bin/flags.tsv
	mv bin/flags.tsv internal/resources/rke2/flags.tsv

baseline: sandbox ## Add what is new to the baseline of what a release promises
	go test ./acceptance ./examples/components -run TestBaseline -update

first-run: build ## Build, check and remove an environment on real AWS; costs money
	PADDOCK=$(CURDIR)/bin/paddock scripts/first-run.sh

go:
	@command -v go >/dev/null || { echo "go is missing: install Go 1.26 or later from https://go.dev/dl/" >&2; exit 1; }

micromamba:
	@command -v micromamba >/dev/null || { echo "micromamba is missing: see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2; exit 1; }

# Tools that a target needs are found or installed by hack/tools.
TOOL := go run ./hack/tools
# Kustomize's Go plugins are never run, and linking their loader takes a C linker and much longer.
TAGS := kustomize_disable_go_plugin_support
STORY := $(if $(filter-out 0,$(GITOPS)),--gitops) $(if $(filter-out 0,$(FLUX)),--flux)

.PHONY: help build test e2e bench lint generate verify demo up down

help: ## List the targets
	@awk -F':.*## ' '/^[a-z0-9-]+:.*## /{printf "make %-12s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build the three commands into bin/
	@echo "Building into bin/ (the first time takes a few minutes)..."
	@go build -tags $(TAGS) -ldflags='-s -w' -o bin/ ./cmd/...
	@ln -sf kubectl-glassgate bin/kubectl_complete-glassgate

# Tests run programs, which Go's test cache cannot see: hence -count=1.
test: build ## Run all tests that need no Argo CD, Flux or Gitea
	@$(TOOL) etcd kube-apiserver kube-controller-manager kubectl helm kustomize git curl jq >/dev/null
	@opa=$$($(TOOL) opa) && "$$opa" test policies --ignore '*.json'
	go test -tags $(TAGS) -count=1 -p 2 -timeout 30m ./...

e2e: build ## Run the tests with real Argo CD, Flux and Gitea
	@$(TOOL) argocd gitea redis-server source-controller >/dev/null
	go test -tags $(TAGS),e2e -count=1 -parallel 6 -timeout 30m -v ./test/e2e
	go test -tags $(TAGS),e2e -count=1 -timeout 20m -v -run GitOps ./hack/playground

bench: build ## Measure speed and memory; BENCH=Webhook picks some
	go test -tags $(TAGS) -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -timeout 60m ./test/bench

lint: ## Run go vet, golangci-lint, regal and actionlint
	go vet -tags $(TAGS),e2e,images,reference ./...
	@lint=$$($(TOOL) golangci-lint) && set -x && "$$lint" run --allow-serial-runners
	@regal=$$($(TOOL) regal) && set -x && "$$regal" lint policies
	@actionlint=$$($(TOOL) actionlint) && set -x && "$$actionlint" .github/workflows/*.yaml manifests/ci/github-actions.yaml

generate: ## Write the generated code, manifests and reference pages
	go generate ./...

verify: ## Fail if a generated file or go.mod is out of date
	go mod tidy -diff
	@hack/verify.sh

demo: build ## Show the main job from nothing; GITOPS=1 tells it with Argo CD, FLUX=1 with Flux
	@go build -o bin/playground ./hack/playground && exec bin/playground demo $(STORY)

up: build ## Start a playground that stays up; GITOPS=1 adds Argo CD and Gitea, FLUX=1 Flux and Gitea
	@go build -o bin/playground ./hack/playground && exec bin/playground up $(STORY)

down: ## Stop the playground
	@go run ./hack/playground down

include hack/release.mk

# REPOSITORY is where the images go, such as registry.example/glassgate.
# PLATFORMS is a list such as linux/amd64,linux/arm64. TAG replaces the version as the images' tag.
RELEASE_FLAGS = $(if $(REPOSITORY),--repository='$(REPOSITORY)') $(if $(PLATFORMS),--platforms='$(PLATFORMS)')

.PHONY: images charts try-images dist

images: ## Build the images into dist/images; REPOSITORY=... pushes them too
	@go run ./hack/release images $(RELEASE_FLAGS) $(if $(TAG),--tag='$(TAG)')

charts: ## Push the charts as OCI artifacts, below REPOSITORY=...
	@go run ./hack/release charts $(if $(REPOSITORY),--repository='$(REPOSITORY)')

try-images: ## Unpack the built images and run them as their user (Linux; uses sudo unless root)
	go test -count=1 -tags $(TAGS),images -run Built -v $(if $(filter 0,$(shell id -u)),,-exec 'sudo -E env "PATH=$(PATH)"') ./hack/release

dist: ## Write archives, checksums, the chart and a krew manifest into dist/release
	@go run ./hack/release dist $(RELEASE_FLAGS) $(if $(DOWNLOAD_URL),--download-url='$(DOWNLOAD_URL)')

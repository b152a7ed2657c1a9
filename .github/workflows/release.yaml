name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yaml

  release:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x
          check-latest: true
          # What is shipped is built from source, not from a cache that another run wrote.
          cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/micromamba/micromamba
          init-shell: none
      - name: Check the tag, and name the destinations
        run: |
          version=$(go run ./hack/release --version)
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "The tag is $GITHUB_REF_NAME, but internal/version says $version." >&2
            exit 1
          fi
          echo "$RUNNER_TEMP/micromamba" >> "$GITHUB_PATH"
          echo "DESTINATION=ghcr.io/${GITHUB_REPOSITORY,,}" >> "$GITHUB_ENV"
      - name: Build everything before anything is published
        run: |
          make dist REPOSITORY="$DESTINATION" DOWNLOAD_URL="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          make images
          make try-images
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          make images REPOSITORY="$DESTINATION"
          make charts REPOSITORY="$DESTINATION"
          gh release create "$GITHUB_REF_NAME" dist/release/* --verify-tag --generate-notes

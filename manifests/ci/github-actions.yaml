# Checks a pull request against a snapshot of the cluster. Save it in .github/workflows.
# It needs the variable SNAPSHOT_URL and the secret SNAPSHOT_TOKEN. See docs/pre-merge.md.
name: glassgate

on: pull_request

permissions:
  contents: read
  pull-requests: write
  security-events: write

jobs:
  check:
    runs-on: ubuntu-24.04
    defaults:
      run:
        shell: bash
    env:
      OVERLAY: overlays/prod
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x
      - id: install
        run: go install github.com/glassgate/glassgate/cmd/glassgate-compat@latest

      - name: Fetch the snapshot, and render
        env:
          SNAPSHOT_URL: ${{ vars.SNAPSHOT_URL }}
          SNAPSHOT_TOKEN: ${{ secrets.SNAPSHOT_TOKEN }}
        run: |
          curl -fsSL -H "Authorization: Bearer $SNAPSHOT_TOKEN" "$SNAPSHOT_URL" -o "$RUNNER_TEMP/snapshot"
          kustomize build "$OVERLAY" > rendered.yaml

      - name: Check
        run: |
          check() { glassgate-compat check --snapshot "$RUNNER_TEMP/snapshot" -f rendered.yaml "$@"; }
          check -o markdown > comment.md || true
          check -o sarif > glassgate.sarif || true
          check

      - name: Comment, or update the earlier comment
        if: ${{ !cancelled() && hashFiles('comment.md') != '' }}
        env:
          TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          api() { curl -fsS -H "Authorization: Bearer $TOKEN" -H "Content-Type: application/json" "$@"; }
          issues="$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues"
          earlier=$(api "$issues/$NUMBER/comments?per_page=100" | jq 'first(.[] | select(.body | startswith("### ") and contains("<!-- glassgate -->")) | .id)')
          jq -Rs '{body: .}' comment.md > comment.json
          if [ -n "$earlier" ]; then
            api -X PATCH "$issues/comments/$earlier" -d @comment.json -o /dev/null
          else
            api "$issues/$NUMBER/comments" -d @comment.json -o /dev/null
          fi

      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() && hashFiles('glassgate.sarif') != '' }}
        with:
          sarif_file: glassgate.sarif

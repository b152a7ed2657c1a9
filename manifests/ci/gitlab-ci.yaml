# Checks a merge request against a snapshot of the cluster. Add it to .gitlab-ci.yml.
# It needs the variables SNAPSHOT_URL, SNAPSHOT_TOKEN and COMMENT_TOKEN, which is an
# access token with the scope api: a job's own token cannot comment. See docs/pre-merge.md.
glassgate:
  image: golang:1.26
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    OVERLAY: overlays/prod
  before_script:
    - apt-get update && apt-get install -y jq
    - go install sigs.k8s.io/kustomize/kustomize/v5@v5.8.1
    - go install github.com/glassgate/glassgate/cmd/glassgate-compat@latest
  script:
    - snapshot=$(mktemp)
    - 'curl -fsSL -H "Authorization: Bearer $SNAPSHOT_TOKEN" "$SNAPSHOT_URL" -o "$snapshot"'
    - kustomize build "$OVERLAY" > rendered.yaml
    - check() { glassgate-compat check --snapshot "$snapshot" -f rendered.yaml "$@"; }
    - check -o markdown > comment.md || true
    - check -o junit > glassgate.xml || true
    - check
  # Comment, or update the earlier comment.
  after_script:
    - |
      [ -s comment.md ] || exit 0
      api() { curl -fsS -H "PRIVATE-TOKEN: $COMMENT_TOKEN" "$@"; }
      notes="$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      earlier=$(api "$notes?per_page=100" | jq 'first(.[] | select(.body | startswith("### ") and contains("<!-- glassgate -->")) | .id)')
      if [ -n "$earlier" ]; then
        api -X PUT "$notes/$earlier" --data-urlencode body@comment.md -o /dev/null
      else
        api "$notes" --data-urlencode body@comment.md -o /dev/null
      fi
  artifacts:
    when: always
    reports:
      junit: glassgate.xml

#!/bin/sh
# Regenerates, and fails if that changed a file. Uncommitted work is no failure:
# the tree is compared with itself, through an index of its own.
set -eu
GIT_INDEX_FILE=$(mktemp -u)
export GIT_INDEX_FILE
trap 'rm -f "$GIT_INDEX_FILE"' EXIT

git add --all
before=$(git write-tree)
env -u GIT_INDEX_FILE go generate ./...
git add --all
if ! git diff --cached --stat --exit-code "$before"; then
	echo "These generated files were out of date. They are current now: commit them." >&2
	exit 1
fi

#!/usr/bin/env bash
# Prints the linker flags that give a program the checkout's commit and, last, its version. Outside git it prints nothing.
set -euo pipefail
cd "$(dirname "$0")/.."
[[ -e .git ]] || exit 0

# The version has the form that internal/config/release gives any other build of this commit.
commit=$(git rev-parse HEAD)
version=$(git describe --tags --exact-match --match 'v[0-9]*.[0-9]*.[0-9]*' 2>/dev/null || echo "${commit:0:12}")
[[ -z $(git status --porcelain) ]] || version+=+dirty

release=$(go list -m)/internal/config/release
echo "-X $release.linkedCommit=$commit -X $release.linkedVersion=$version"

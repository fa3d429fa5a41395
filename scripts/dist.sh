#!/usr/bin/env bash
# Writes the archive of paddock and paddock-program for GOOS and GOARCH, and its checksum. See docs/getting-started.md.
# Usage: dist.sh [FOLDER]. The default is dist in the checkout.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
if [[ ! -e $root/.git ]]; then
  echo "dist: $root is not a git checkout, so the archive could not name its commit; clone the repository" >&2
  exit 1
fi
mkdir -p "${1:-$root/dist}"
folder=$(cd "${1:-$root/dist}" && pwd)
cd "$root"

version_flags=$(scripts/version-flags.sh)
version=${version_flags##*=}

# A release needs no C library, and holds no path of the machine that built it. Either setting makes Go compile every package
# again, so the test gives its own: CGO_ENABLED as Go's cache has it, and TRIMPATH=false.
export CGO_ENABLED=${CGO_ENABLED:-0}
trimpath=${TRIMPATH:-true}

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
go build -trimpath="$trimpath" -buildvcs=false -ldflags "-s -w $version_flags" -o "$stage/" ./cmd/paddock ./cmd/paddock-program
cp LICENSE "$stage"

# Otherwise root would unpack programs that belong to whoever has the builder's user ID.
owner=(--uid 0 --gid 0)
[[ $(tar --version) != *GNU* ]] || owner=(--owner=0 --group=0)
archive=paddock-$version-$(go env GOOS)-$(go env GOARCH).tar.gz
(cd "$stage" && tar "${owner[@]}" --numeric-owner -czf "$folder/$archive" -- *)

checksum=(shasum -a 256)
! command -v sha256sum >/dev/null || checksum=(sha256sum)
(cd "$folder" && "${checksum[@]}" "$archive" >"$archive.sha256")
echo "$folder/$archive"

#!/usr/bin/env bash
# Makes the image localhost/debian-python from Debian's packages, for a machine that reaches no
# image registry. It needs root, debootstrap and buildah.
set -euo pipefail
buildah() { command buildah --storage-driver=vfs "$@"; }

root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$root"
rm "$root"/var/cache/apt/archives/*.deb

container=$(buildah from scratch)
buildah add "$container" "$root" /
buildah commit --rm "$container" localhost/debian-python

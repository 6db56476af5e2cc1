#!/bin/sh
# Checks FOLDER against the revision BASE, if there is one. What the base is decides how:
# a change cannot escape verification by deleting the catalog's policy.
set -eu
folder=${FOLDER:-.} base=${BASE:-} fail_on=${FAIL_ON:-review}

if [ -z "$base" ]; then
	[ -f "$folder/skillmoat.yaml" ] && exec skillmoat verify --catalog "$folder" --scan --fail-on "$fail_on"
	exec skillmoat scan --fail-on "$fail_on" -- "$folder"
fi
git cat-file -e "$base^{commit}" 2>/dev/null || git fetch --quiet --depth=1 origin "$base"
if git cat-file -e "$base:./$folder/skillmoat.yaml" 2>/dev/null; then
	exec skillmoat verify --catalog "$folder" --base "$base" --fail-on "$fail_on"
fi
exec skillmoat scan --since "$base" --fail-on "$fail_on" -- "$folder"

name: Skillmoat
description: Scan agent skills, and verify a catalog against the policy of the base revision
inputs:
  path:
    description: Folder to check. It is verified if it is a catalog, and scanned if it is not.
    default: .
  base:
    description: Revision whose policy applies, and whose findings are not reported again
    default: ${{ github.event.pull_request.base.sha }}
  fail-on:
    description: review or block
    default: review
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache: false
    - shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/skillmoat" ./cmd/skillmoat
    - shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: PATH="$RUNNER_TEMP:$PATH" "$GITHUB_ACTION_PATH/examples/ci/check.sh"

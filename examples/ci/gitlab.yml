skillmoat:
  image: golang:1.26
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    SKILLMOAT_REPOSITORY: https://git.example/tools/skillmoat.git # your copy of this repository
  script:
    - git clone --quiet --depth=1 "$SKILLMOAT_REPOSITORY" /tmp/skillmoat
    - go install -C /tmp/skillmoat ./cmd/skillmoat
    - git fetch --quiet --depth=1 origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - BASE=$(git rev-parse FETCH_HEAD) /tmp/skillmoat/examples/ci/check.sh

name: Skills
on: pull_request
permissions:
  contents: read
jobs:
  skillmoat:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/skillmoat@COMMIT # your copy of this repository
        with:
          path: .

- id: skillmoat-scan
  name: Scan agent skills and configuration
  entry: skillmoat scan .
  language: golang
  pass_filenames: false
- id: skillmoat-verify
  name: Verify the catalog of skills
  entry: skillmoat verify --fail-on block
  language: golang
  pass_filenames: false
  always_run: true

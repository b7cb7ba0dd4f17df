# Runs "make test" in each cell, with MATRIX_SUITE and MATRIX_MODE set, and explains what fails.
version: 1
matrix:
  suite: [unit, integration]
  mode: [debug, release]
  exclude:
    - {suite: integration, mode: debug}
steps:
  - {stage: exec, with: {argv: [make, test]}}
  - slice
  - normalize
  - each: failure
    steps: [source, recognize]
finally: [report]

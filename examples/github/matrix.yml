# Runs each cell of a flow's matrix as a job. The flow is examples/flows/matrix.yaml, saved as ci.yaml.
name: Matrix

on: [push, pull_request]

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/exitzero@main
        with:
          install-only: true
      - id: plan
        run: |
          matrix=$(exitzero matrix ci.yaml --format github)
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"

  cell:
    needs: plan
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/exitzero@main
        with:
          install-only: true
      - env:
          SUITE: ${{ matrix.suite }}
          MODE: ${{ matrix.mode }}
        run: exitzero run ci.yaml --yes --offline --format github --matrix "suite=$SUITE" --matrix "mode=$MODE"

# Splits the policy's checks over three jobs. Make "verdict" the required check: it also fails for a missing shard.
name: Policy

on: [push, pull_request]

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/exitzero@main
        with:
          shard: ${{ matrix.shard }}/3
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: receipt-${{ matrix.shard }}
          path: .exitzero/runs
          include-hidden-files: true
          overwrite: true

  verdict:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/exitzero@main
        with:
          install-only: true
      - uses: actions/download-artifact@v4
        with:
          pattern: receipt-*
          merge-multiple: true
          path: ${{ runner.temp }}/receipts
      - run: exitzero report --format github --merge "$RUNNER_TEMP"/receipts/*.json

# Explains each failed run of the workflow named CI. It checks out no code, so it is safe for pull requests from forks.
name: Diagnose

on:
  workflow_run:
    workflows: [CI]
    types: [completed]

permissions:
  actions: read

jobs:
  diagnose:
    if: github.event.workflow_run.conclusion == 'failure'
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/exitzero@main
        with:
          install-only: true
      - name: Fetch the failed steps' logs
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          RUN_ID: ${{ github.event.workflow_run.id }}
        run: gh run view "$RUN_ID" --log-failed >failed.log
      - name: Diagnose them
        # Status 1 means that a failure was found, which is this job's purpose.
        run: |
          exitzero --offline --file failed.log --format github || [ $? -eq 1 ]
          exitzero --offline --file failed.log --format html >diagnosis.html || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v4
        with:
          name: diagnosis
          path: diagnosis.html

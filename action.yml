name: exitzero
description: Diagnose a failing command or log, or run the policy gate, with annotations and a step summary.
branding: {icon: check-circle, color: green}

inputs:
  run:
    description: A Bash script to run. If it fails, its output is diagnosed and the step fails with its status.
    default: ""
  file:
    description: Logs to diagnose, one a line. Each is a file, folder, glob, zip or JUnit report.
    default: ""
  shard:
    description: With neither run nor file, the policy gate runs. This picks one part of it, as I/N.
    default: ""
  install-only:
    description: Only put exitzero on the PATH of the later steps.
    default: "false"
  offline:
    description: Set it to false to let a diagnosis use the model that the step's environment names.
    default: "true"
  working-directory:
    description: The folder to run in.
    default: .

outputs:
  exit-code:
    description: exitzero's exit status.
    value: ${{ steps.exitzero.outputs.exit-code }}

runs:
  using: composite
  steps:
    # A Go that the job has is left as it is: setting up another would change what its tests run with.
    - id: go
      shell: bash
      run: command -v go >/dev/null || echo "missing=true" >>"$GITHUB_OUTPUT"

    - if: steps.go.outputs.missing == 'true'
      uses: actions/setup-go@v5
      with: {go-version: stable, cache: false}

    - name: Build exitzero
      shell: bash
      run: |
        bin="$RUNNER_TEMP/exitzero-bin"
        if [ ! -d "$bin" ]; then
          cd "$GITHUB_ACTION_PATH" || exit
          GOOS='' GOARCH='' GOWORK=off GOTOOLCHAIN=auto CGO_ENABLED=0 go build -mod=readonly -buildvcs=false -o "$bin/" ./cmd/exitzero
          echo "$bin" >>"$GITHUB_PATH"
        fi

    # Inputs arrive as variables, so that none is read as part of this script.
    - id: exitzero
      name: Run exitzero
      if: inputs.install-only != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_RUN: ${{ inputs.run }}
        INPUT_FILE: ${{ inputs.file }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_OFFLINE: ${{ inputs.offline }}
      run: |
        args=(--format github)
        if [ -z "$INPUT_RUN$INPUT_FILE" ]; then
          args=(check "${args[@]}")
        elif [ "$INPUT_OFFLINE" != false ]; then
          args+=(--offline)
        fi
        [ -z "$INPUT_SHARD" ] || args+=(--shard "$INPUT_SHARD")
        while IFS= read -r file; do
          [ -z "$file" ] || args+=(--file "$file")
        done <<<"$INPUT_FILE"
        [ -z "$INPUT_RUN" ] || args+=(-- bash -eo pipefail -c "$INPUT_RUN")

        status=0
        exitzero "${args[@]}" || status=$?
        echo "exit-code=$status" >>"$GITHUB_OUTPUT"
        exit "$status"

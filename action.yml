name: heapdump
description: Runs a command, and dumps and reports on each of its JVMs that runs out of memory.

inputs:
  run:
    description: The command, as a script for bash.
    required: true
  options:
    description: Further options for `heapdump run`, separated by white space.
    default: ""
  redact:
    description: Whether to leave values out of the dumps. They may hold the job's secrets.
    default: "true"
  binary:
    description: The heapdump to use. Without it, the one on the PATH is taken, or one is built.
    default: ""
  directory:
    description: Where the dumps go.
    default: heap-dumps
  artifact:
    description: The name of the artifact with the dumps. If it is empty, nothing is uploaded.
    default: heap-dumps

runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
      env:
        ACTION_RUN: ${{ inputs.run }}
        ACTION_OPTIONS: ${{ inputs.options }}
        ACTION_REDACT: ${{ inputs.redact }}
        ACTION_BINARY: ${{ inputs.binary }}
        ACTION_DIRECTORY: ${{ inputs.directory }}
    - if: ${{ always() && inputs.artifact != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ inputs.directory }}
        compression-level: 0
        if-no-files-found: ignore

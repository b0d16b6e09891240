name: benchhouse
description: Measures a pull request and its base in turns, fails if it is slower, and keeps one comment up to date.

inputs:
  mode:
    description: >-
      `gate` measures. `comment` posts the report of a fork's pull request, from a workflow that runs on `workflow_run`.
    default: gate
  fail-on-regression:
    description: The slowdown, in percent, that fails the job.
    default: "5"
  against:
    description: The commit to compare with. GitHub checks out a merge, whose first parent is the base branch.
    default: HEAD^1
  suite:
    description: The benchhouse.toml, or its folder.
    default: .
  budget:
    description: The longest that it measures, such as 20m. Empty means the suite's own.
    default: ""
  name:
    description: Tells the comments and artifacts of several gates apart. Letters, digits and dashes.
    default: benchhouse
  token:
    description: The token that comments.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 for a pass, 1 for a regression or a failed run, and 2 for too little evidence.
    value: ${{ steps.gate.outputs.exit-code }}

runs:
  using: composite
  steps:
    - name: Install benchhouse
      if: inputs.mode == 'gate'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/install.sh"
    - name: Measure and judge
      id: gate
      if: inputs.mode == 'gate'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/gate.sh"
      env:
        GATE_PCT: ${{ inputs.fail-on-regression }}
        GATE_AGAINST: ${{ inputs.against }}
        GATE_SUITE: ${{ inputs.suite }}
        GATE_BUDGET: ${{ inputs.budget }}
        GATE_NAME: ${{ inputs.name }}
    - name: Keep the report
      if: inputs.mode == 'gate'
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}-report
        path: ${{ runner.temp }}/${{ inputs.name }}-report
        overwrite: true
    - name: Comment
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/comment.sh"
      env:
        GH_TOKEN: ${{ inputs.token }}
        GATE_MODE: ${{ inputs.mode }}
        GATE_NAME: ${{ inputs.name }}
    - name: End as the gate did
      if: inputs.mode == 'gate'
      shell: bash
      run: exit "$GATE_EXIT_CODE"
      env:
        GATE_EXIT_CODE: ${{ steps.gate.outputs.exit-code }}

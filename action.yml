name: armrunner
description: Tells whether a pull request makes your coding-agent tooling better or worse, or is noise.
branding:
  icon: git-pull-request
  color: gray-dark

inputs:
  model:
    description: The model, as provider/id, or scripted. The default is the one in armrunner.toml.
  agent:
    description: The agent CLI. The default is the one in armrunner.toml, or else pi.
  agent-version:
    description: The agent's version on npm. The default is the version that armrunner is tested with.
  tasks:
    description: Task ids, globs, suites or paths, with commas between them. The default is what armrunner.toml names.
  budget:
    description: The most that one run may cost, in US dollars.
  fail-on:
    description: The gates that fail the job, such as worse,tokens>10%.
  args:
    description: Any other flags of armrunner, quoted as for a shell. Nothing in them is expanded.
  id:
    description: Tells apart several comparisons on one pull request. Each has its own comment, page and recording.
    default: default
  working-directory:
    description: The folder to run armrunner in, such as a package of a monorepo.
    default: .
  base-branch:
    description: The branch whose pushes make recordings.
    default: ${{ github.event.repository.default_branch }}
  comment:
    description: Whether to comment on the pull request, true or false.
    default: "true"
  token:
    description: The token that fetches the merge base and writes the comment. The run does not get it.
    default: ${{ github.token }}

outputs:
  status:
    description: The exit status of armrunner, such as 0 for a complete run and 1 for a tripped gate.
    value: ${{ steps.run.outputs.status }}
  run:
    description: The path of the run folder.
    value: ${{ steps.run.outputs.run }}
  armrunner:
    description: The path of the installed armrunner command.
    value: ${{ steps.start.outputs.armrunner }}
  page-url:
    description: The address of the uploaded page.
    value: ${{ steps.upload.outputs.artifact-url }}

# Values reach the steps as variables, and never as part of a script. Each script is replaced by Python (exec), so no
# shell stays behind with the variables that Python then drops.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.11"
        update-environment: false

    - id: start
      name: Read the event and install armrunner
      shell: bash
      run: exec "$ARMRUNNER_ACTION_PYTHON" -I "$GITHUB_ACTION_PATH/action" start
      env:
        ARMRUNNER_ACTION_PYTHON: ${{ steps.python.outputs.python-path }}
        ARMRUNNER_ACTION_MODEL: ${{ inputs.model }}
        ARMRUNNER_ACTION_AGENT: ${{ inputs.agent }}
        ARMRUNNER_ACTION_AGENT_VERSION: ${{ inputs.agent-version }}
        ARMRUNNER_ACTION_TASKS: ${{ inputs.tasks }}
        ARMRUNNER_ACTION_BUDGET: ${{ inputs.budget }}
        ARMRUNNER_ACTION_FAIL_ON: ${{ inputs.fail-on }}
        ARMRUNNER_ACTION_ARGS: ${{ inputs.args }}
        ARMRUNNER_ACTION_ID: ${{ inputs.id }}
        ARMRUNNER_ACTION_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        ARMRUNNER_ACTION_BASE_BRANCH: ${{ inputs.base-branch }}
        ARMRUNNER_ACTION_COMMENT: ${{ inputs.comment }}

    - id: base
      name: Find the merge base
      if: steps.start.outputs.job != ''
      shell: bash
      run: exec "$ARMRUNNER_ACTION_PYTHON" -I "$GITHUB_ACTION_PATH/action" base
      env:
        ARMRUNNER_ACTION_PYTHON: ${{ steps.start.outputs.python }}
        ARMRUNNER_ACTION_JOB: ${{ steps.start.outputs.job }}
        ARMRUNNER_ACTION_TOKEN: ${{ inputs.token }}

    - id: tools
      name: Install the sandbox and the agent
      if: steps.start.outputs.job != ''
      shell: bash
      run: exec "$ARMRUNNER_ACTION_PYTHON" -I "$GITHUB_ACTION_PATH/action" tools
      env:
        ARMRUNNER_ACTION_PYTHON: ${{ steps.start.outputs.python }}
        ARMRUNNER_ACTION_JOB: ${{ steps.start.outputs.job }}

    - id: restore
      name: Restore the base branch's recording
      if: steps.start.outputs.kind == 'compare'
      continue-on-error: true
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.base.outputs.recording }}
        key: ${{ steps.base.outputs.commit-key }}
        restore-keys: ${{ steps.base.outputs.branch-key }}

    - id: run
      name: Run armrunner
      if: steps.start.outputs.job != ''
      shell: bash
      run: exec "$ARMRUNNER_ACTION_PYTHON" -I "$GITHUB_ACTION_PATH/action" run
      env:
        ARMRUNNER_ACTION_PYTHON: ${{ steps.start.outputs.python }}
        ARMRUNNER_ACTION_JOB: ${{ steps.start.outputs.job }}
        ARMRUNNER_ACTION_TOKEN_VARIABLES: ${{ steps.base.outputs.token-variables }}
        ARMRUNNER_ACTION_SEARCH_PATH: ${{ steps.tools.outputs.search-path }}

    - id: save
      name: Save the recording
      if: steps.run.outputs.recorded == 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.base.outputs.recording }}
        key: ${{ steps.base.outputs.commit-key }}${{ github.run_id }}-${{ github.run_attempt }}

    - id: upload
      name: Upload the page
      if: steps.run.outputs.page != ''
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.run.outputs.page-name }}
        path: ${{ steps.run.outputs.page }}
        archive: false
        overwrite: true

    # This also runs after a failure, so that an earlier commit's verdict does not stay up.
    - id: comment
      name: Comment on the pull request
      if: ${{ !cancelled() && steps.start.outputs.comments == 'true' }}
      shell: bash
      run: exec "$ARMRUNNER_ACTION_PYTHON" -I "$GITHUB_ACTION_PATH/action" comment
      env:
        ARMRUNNER_ACTION_PYTHON: ${{ steps.start.outputs.python }}
        ARMRUNNER_ACTION_JOB: ${{ steps.start.outputs.job }}
        ARMRUNNER_ACTION_TOKEN: ${{ inputs.token }}
        ARMRUNNER_ACTION_PAGE_URL: ${{ steps.upload.outputs.artifact-url }}

    - id: finish
      name: Pass or fail
      if: ${{ !cancelled() && steps.run.outputs.status != '' }}
      shell: bash
      run: exec "$ARMRUNNER_ACTION_PYTHON" -I "$GITHUB_ACTION_PATH/action" finish
      env:
        ARMRUNNER_ACTION_PYTHON: ${{ steps.start.outputs.python }}
        ARMRUNNER_ACTION_STATUS: ${{ steps.run.outputs.status }}

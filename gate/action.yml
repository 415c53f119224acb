name: sitegen gate
description: Run your test step with the disabled tests muted, and upload a report of every test that ran.

inputs:
  run:
    description: The script that runs your tests, as you would write it after `run`.
    required: true
  site:
    description: The address of your report, or github:OWNER/NAME.
    required: true
  shell:
    description: As in a `run` step. An action cannot see `defaults.run`, so repeat that here.
    default: ""
  working-directory:
    description: As in a `run` step. An action cannot see `defaults.run`, so repeat that here.
    default: ""
  platform:
    description: The platforms that this job is on, one a line. By default, its operating system.
    default: ""
  report:
    description: Globs for the JUnit reports of a runner that the gate does not know, one a line.
    default: ""
  root:
    description: The folder of the repository that the runner runs in, where the gate cannot tell.
    default: ""
  timeout:
    description: The gate's --timeout, in seconds.
    default: ""
  token:
    description: Reads the pull request, and a list at github:OWNER/NAME. Your script does not get it.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install sitegen, apart from the project
      id: install
      continue-on-error: true
      shell: ${{ runner.os == 'Windows' && 'bash' || 'sh' }}  # a container may have no bash
      run: sh "$GITHUB_ACTION_PATH/install.sh"
      env:
        SITEGEN_JOB_ID: ${{ job.check_run_id }}

    # Exactly one of the next two steps runs, and its outcome is the action's. The input is a script by design.
    - name: Run the tests through the gate
      if: steps.install.outputs.shell != ''
      shell: ${{ steps.install.outputs.shell }}  # launch.py, which starts the script's own shell
      working-directory: ${{ inputs.working-directory }}
      run: ${{ inputs.run }}  # zizmor: ignore[template-injection]
      env:
        SITEGEN_GATE_TOKEN: ${{ inputs.token }}
        SITEGEN_STEP_CONTAINER: ${{ job.container.id }}
        SITEGEN_STEP_OUT: ${{ steps.install.outputs.reports }}
        SITEGEN_STEP_PLATFORM: ${{ inputs.platform }}
        SITEGEN_STEP_REPORT: ${{ inputs.report }}
        SITEGEN_STEP_ROOT: ${{ inputs.root }}
        SITEGEN_STEP_SHELL: ${{ inputs.shell }}
        SITEGEN_STEP_SITE: ${{ inputs.site }}
        SITEGEN_STEP_TIMEOUT: ${{ inputs.timeout }}
    - name: Run the tests without the gate
      if: steps.install.outputs.shell == ''
      shell: ${{ inputs.shell }}  # empty is GitHub's default
      working-directory: ${{ inputs.working-directory }}
      run: ${{ inputs.run }}  # zizmor: ignore[template-injection]

    - name: Upload the reports
      if: always() && steps.install.outputs.shell != ''
      continue-on-error: true
      uses: actions/upload-artifact@v7  # zizmor: ignore[unpinned-uses]
      with:
        name: ${{ steps.install.outputs.artifact }}
        path: ${{ steps.install.outputs.reports }}
        include-hidden-files: true
        if-no-files-found: ignore

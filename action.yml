name: sitegen
description: Build the site of a repository's disabled and flaky tests, keeping its history in the Actions cache.

inputs:
  token:
    description: A token that can read the issues, pull requests, contents and Actions of the repository reported on.
    default: ${{ github.token }}
  base-url:
    description: The address that the site is published at.
    default: ""
  out:
    description: The folder that the site is written to.
    default: site

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v7  # zizmor: ignore[unpinned-uses]
      with:
        python-version: "3.13"
    - name: Install sitegen
      shell: bash
      run: python -m pip install --quiet -c "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
    - uses: actions/cache/restore@v5  # zizmor: ignore[unpinned-uses]
      with:
        path: .sitegen
        key: sitegen-store-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: sitegen-store-
    - name: Restore the store from a backup, if that is newer
      id: store
      shell: bash
      run: sitegen store restore
      env:
        GITHUB_TOKEN: ${{ github.token }}
    - name: Build
      id: build
      shell: bash
      run: sitegen build --out "$OUT" --base-url "$BASE_URL"
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        BASE_URL: ${{ inputs.base-url }}
        OUT: ${{ inputs.out }}
    - name: Save the store, even after a failure
      if: always() && steps.store.outcome == 'success' && github.event_name != 'issues'
      uses: actions/cache/save@v5  # zizmor: ignore[unpinned-uses]
      with:
        path: .sitegen
        key: sitegen-store-${{ github.run_id }}-${{ github.run_attempt }}
    # A run that an issue started may not save the cache.
    - name: Back it up, once a day and after an issue's event
      if: always() && steps.store.outputs.backup-due == 'true'
      uses: actions/upload-artifact@v7  # zizmor: ignore[unpinned-uses]
      with:
        name: sitegen-store
        path: .sitegen/store.db
        include-hidden-files: true
        overwrite: true
        retention-days: 30

name: proof
description: Checks that CIDER, Calva, Conjure and other clients work with your nREPL server.
branding:
  icon: check-circle
  color: green
inputs:
  profile:
    description: The path of a profile, or the name of a bundled one.
    default: proof.toml
  args:
    description: More arguments for `proof run`, split at white space, with no quoting or globbing.
    default: ""
runs:
  using: composite
  steps:
    - name: Install proof
      shell: bash
      # Not in the workspace, whose rust-toolchain.toml and .cargo would apply to the build.
      working-directory: ${{ github.action_path }}
      env:
        PROOF_REF: ${{ github.action_ref }}
        PROOF_RELEASES: ${{ github.server_url }}/${{ github.action_repository }}/releases/download
      run: bash .github/scripts/install "$RUNNER_TEMP/proof"
    - name: Run proof
      shell: bash
      env:
        INPUT_PROFILE: ${{ inputs.profile }}
        INPUT_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/.github/scripts/run" "$RUNNER_TEMP/proof/bin"

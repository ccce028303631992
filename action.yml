name: Sakura Reviewer
description: Reviews pull requests, answers questions, analyses issues, and learns the project in .sakura/.
branding: {icon: eye, color: purple}

inputs:
  github-token:
    description: The token to read and write with.
    default: ${{ github.token }}
  settings:
    description: Settings that outrank .sakura/config.yml, one KEY=VALUE on each line.
    default: ""

outputs:
  status:
    description: complete, checks_only, partial, failed, skipped, superseded or refused.
    value: ${{ steps.event.outputs.status }}
  findings:
    description: How many findings are open after a review.
    value: ${{ steps.event.outputs.findings }}
  tokens:
    description: The model tokens that the event took.
    value: ${{ steps.event.outputs.tokens }}
  receipt:
    description: The path of the review's receipt as JSON. Empty if there was no review.
    value: ${{ steps.event.outputs.receipt }}

# No step runs in the workspace, where a checkout of the pull request could stand in for a module or a configuration.
runs:
  using: composite
  steps:
    - id: lock
      shell: bash
      working-directory: ${{ github.action_path }}
      run: echo "hash=$({ cat uv.lock; python3 -V; } | cksum | tr ' ' -)" >>"$GITHUB_OUTPUT"

    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/sakura-packages
        key: sakura-${{ runner.os }}-${{ runner.arch }}-${{ steps.lock.outputs.hash }}

    - name: Install Sakura
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        UV_CACHE_DIR: ${{ runner.temp }}/sakura-packages/cache
        UV_PROJECT_ENVIRONMENT: ${{ runner.temp }}/sakura-env
      run: |
        uv=$(command -v uv || echo "$RUNNER_TEMP/sakura-packages/uv/bin/uv")
        [ -x "$uv" ] || python3 -I -m pip install --quiet --target "$RUNNER_TEMP/sakura-packages/uv" uv==0.13.15
        # The runner's own Python if it will do. Otherwise uv finds or fetches one.
        python=$(python3 -I -c 'import sys; print(sys.executable if (3, 12) <= sys.version_info < (3, 15) else "")')
        "$uv" sync --quiet --frozen --no-dev --python "${python:->=3.12,<3.15}"

    - id: event
      name: Handle the event
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        SETTINGS: ${{ inputs.settings }}
      run: |
        arguments=(event)
        while read -r line; do [ -z "$line" ] || arguments+=(--set "$line"); done <<<"$SETTINGS"
        # The log quotes the pull request, which must not be able to issue workflow commands.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        # In the background, so that a cancelled run can pass the signal on and complete its check.
        "$RUNNER_TEMP/sakura-env/bin/sakura" "${arguments[@]}" 2>&1 &
        trap 'kill -TERM $!; wait $!' INT TERM
        code=0
        wait $! || code=$?
        echo "::$resume::"
        # Findings (1) are for the Sakura Review check to tell: a dismissal can turn that green, but not this job.
        [ "$code" -le 1 ] || exit "$code"

name: Sakura
on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review, edited, unlabeled, closed]
  pull_request_review_comment:
    types: [created]
  issue_comment:
    types: [created]
  issues:
    types: [opened]
  merge_group:
  schedule:
    - cron: "17 4 * * 1" # tidies memory, and learns from forks' pull requests
permissions: {}
jobs:
  sakura:
    if: >-
      github.event.comment.user.type != 'Bot' &&
      (github.event.action != 'edited' || github.event.changes.base || github.event.changes.title)
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # Only pushes share a group, since GitHub cancels a run that waits in one. A command or a merge always runs.
    concurrency: sakura-${{ github.event.action == 'synchronize' && github.event.number || github.run_id }}
    permissions:
      checks: write # the Sakura Review check
      contents: write # to commit under .sakura/, and to resolve threads
      issues: write # analyses and answers
      pull-requests: write # reviews and replies
    steps:
      - uses: ACTION
        env:
          VARIABLES

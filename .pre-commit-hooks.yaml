- id: sakura-check
  name: Sakura checks
  description: Runs the checks in .sakura/entries on the lines that you staged. Needs no model and no network.
  entry: sakura check
  args: [--staged, --fail-on, minor]
  language: python
  types: [text]
  require_serial: true

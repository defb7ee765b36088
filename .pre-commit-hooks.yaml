- id: sessionwatch-sync
  name: sessionwatch sync --check
  description: Fails when a mirror or another generated file is out of step with its source.
  entry: sessionwatch sync --check
  language: python
  pass_filenames: false
  always_run: true  # a commit that only removes a skill changes no file that pre-commit would pass

- id: sessionwatch-validate
  name: sessionwatch validate
  description: Checks the store, settings, skills and plugin files.
  entry: sessionwatch validate
  language: python
  pass_filenames: false
  always_run: true

- id: sessionwatch-check
  name: sessionwatch check
  description: Holds what is staged to the project's approved checks.
  entry: sessionwatch check --staged
  language: python
  pass_filenames: false
  always_run: true  # a commit that only deletes files gives pre-commit none to pass
  verbose: true  # or a warning would never be seen

- id: bfcheck-lint
  name: bfcheck lint
  description: Find wrong constants and priors in the Stan programs behind Bayes factors
  entry: bfcheck lint
  language: python
  # The audits to lint. A change to any program, hook or audit file runs them all.
  args: [audits]
  pass_filenames: false
  files: \.(stan|stanfunctions|py|ya?ml|json|csv|R|rds)$

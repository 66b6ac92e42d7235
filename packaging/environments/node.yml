# Bundles the console. It is apart from build.yml, whose libraries it would hold back.
channels: [conda-forge]
dependencies:
  - nodejs=26.2.0

# For the examples in other languages and their linters. Python's gRPC would hold build.yml's back.
channels: [conda-forge]
dependencies:
  - googleapis-common-protos=1.75.5
  - grpcio-tools=1.78.1
  - mypy=1.20.0
  - nodejs=26.2.0
  - ruff=0.16.9

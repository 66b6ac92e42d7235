# Apart from build.yml, because clang-tools would hold gRPC back.
channels: [conda-forge]
dependencies:
  - buf=1.66.0
  - clang-tools=22.1.0
  - clangxx=22.1.0
  - compiler-rt=22.1.0
  - shellcheck=0.11.0

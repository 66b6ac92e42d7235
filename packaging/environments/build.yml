# Added to runtime.yml to build and test. scripts/toolchain.sh adds the compiler.
channels: [conda-forge]
dependencies:
  - ccache=4.14
  - cli11=2.7.2
  - cmake=4.4.4
  - cpp-httplib=0.43.2
  - gmock=1.17.0
  - googleapis-common-protos=1.75.5
  - gtest=1.17.0
  - jwt-cpp=0.7.2
  - libboost-headers=1.91.0
  - ninja=1.13.2
  - nlohmann_json=3.12.0
  - rapidcheck=2023.4.13
  - zlib=1.3.2

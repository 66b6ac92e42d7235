# rattler-build build --recipe packaging/conda --channel conda-forge --output-dir DIRECTORY
package:
  name: oncepay
  version: 0.3.0

source:
  path: ../..

build:
  script:
    env:
      # The build's environment is otherwise empty, and npm may need these to reach a mirror.
      NODE_EXTRA_CA_CERTS: ${{ env.get("NODE_EXTRA_CA_CERTS", default="") }}
      npm_config_registry: ${{ env.get("npm_config_registry", default="") }}
    content:
      - cmake -S . -B build/conda -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release
        -DCMAKE_PREFIX_PATH="$PREFIX" -DBUILD_TESTING=OFF
      # First, so that a fetch that fails does so before the compiler's minutes.
      - cmake --build build/conda --target console
      - cmake --build build/conda --parallel "$CPU_COUNT"
      - cmake --install build/conda --strip

requirements:
  build:
    - gxx_linux-64 15.*
    - cmake
    - ninja
    - nodejs 26.*
  host:
    - cli11 2.7.*
    - googleapis-common-protos 1.75.*
    - jwt-cpp 0.7.*
    - libabseil
    - libboost-headers 1.91.*
    - libcurl
    - libgrpc 1.82.*
    - libopentelemetry-cpp 1.27.*
    - libpq 18.*
    - libpqxx 8.0.*
    - libprotobuf
    - nlohmann_json
    - openssl 3.*
    - prometheus-cpp
    - spdlog
    - zlib
    - zstd
  run:
    - ${{ pin_compatible("libopentelemetry-cpp", upper_bound="x.x") }}
    - ${{ pin_compatible("libpqxx", upper_bound="x.x") }}
    - grpcurl
    - postgresql 18.*
  ignore_run_exports:
    from_package: [cli11, zlib]

tests:
  - script:
      - oncepayd --version
      - oncepay --version
      - bash serves_and_replays.sh
    files:
      recipe: [serves_and_replays.sh]

about:
  summary: A gRPC payment service on PostgreSQL that never charges twice

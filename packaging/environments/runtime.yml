# What the installed programs need to run.
channels: [conda-forge]
dependencies:
  - grpcurl=1.9.3
  - libabseil=20260526.0
  - libcurl=8.23.0
  - libgrpc=1.82.1
  - libopentelemetry-cpp=1.27.0
  - libpqxx=8.0.1
  - libprotobuf=7.35.1
  - openssl=3.6.5
  - postgresql=18.6
  - prometheus-cpp=1.3.0
  - spdlog=1.17.0

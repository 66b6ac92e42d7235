# The last PostgreSQL 16 that can skip the wait for a standby, for the test that it is refused.
channels: [conda-forge]
dependencies:
  - postgresql=16.8

// Whose certificates outgoing requests accept.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace oncepay {

// OK if `path` is empty, or is a file of certificates in PEM.
absl::Status CheckCaFile(std::string_view flag, const std::string& path);

// Has a libcurl handle trust `ca_file` alone; or, if that is empty, the system's roots and those of
// SSL_CERT_FILE. A change to the files counts within 3 s, for kept connections too. Thread-safe.
void Trust(void* curl, const std::string& ca_file);

// The system's roots, as above, for a library that has a libcurl handle of its own.
std::string SystemRootsInPem();

}  // namespace oncepay

#pragma once

#include <cerrno>
#include <fstream>
#include <string>

#include "absl/status/statusor.h"

namespace oncepay::cli {

inline absl::StatusOr<std::string> ReadFile(const std::string& path) {
  constexpr size_t kMostBytes = size_t{64} << 20;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::string part(1 << 16, '\0'); file && text.size() <= kMostBytes;) {
    file.read(part.data(), static_cast<std::streamsize>(part.size()));
    text.append(part, 0, file.gcount());
  }
  if (text.size() > kMostBytes)
    return absl::InvalidArgumentError(path + " is larger than 64 MiB; split it");
  if (!file.eof())
    return absl::InvalidArgumentError(absl::ErrnoToStatus(errno, "cannot read " + path).message());
  return text;
}

}  // namespace oncepay::cli

#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <string>

#include "absl/status/statusor.h"

namespace oncepay::cli {

inline absl::StatusOr<std::string> ReadFile(const std::string& path) {
  constexpr size_t kMostBytes = size_t{64} << 20;
  absl::Status too_large = absl::InvalidArgumentError(path + " is larger than 64 MiB; split it");
  // A pipe has no size, and is measured as it is read.
  const size_t size = std::filesystem::is_regular_file(path) ? std::filesystem::file_size(path) : 0;
  if (size > kMostBytes) return too_large;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  text.reserve(size);
  for (std::string part(1 << 16, '\0'); file;) {
    file.read(part.data(), static_cast<std::streamsize>(part.size()));
    if (text.size() + file.gcount() > kMostBytes) return too_large;
    text.append(part, 0, file.gcount());
  }
  if (!file.eof())
    return absl::InvalidArgumentError(absl::ErrnoToStatus(errno, "cannot read " + path).message());
  return text;
}

}  // namespace oncepay::cli

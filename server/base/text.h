#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"

namespace oncepay {

// The number of Unicode characters in valid UTF-8.
inline size_t CountCharacters(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

inline bool IsPrintableAscii(std::string_view text) {
  return std::ranges::all_of(text, absl::ascii_isprint);
}

// Reads a file of at most 1 MiB that a person saved, without its BOM and surrounding white space.
absl::StatusOr<std::string> ReadTextFile(const std::filesystem::path& path);

}  // namespace oncepay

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

// At most that many bytes of it, cut at a character's start.
inline std::string_view StartOf(std::string_view text, size_t bytes) {
  while (bytes < text.size() && (static_cast<unsigned char>(text[bytes]) & 0xC0) == 0x80) --bytes;
  return text.substr(0, bytes);
}

inline bool IsPrintableAscii(std::string_view text) {
  return std::ranges::all_of(text, absl::ascii_isprint);
}

// Reads a file of at most 1 MiB that a person saved, without its BOM and surrounding white space.
absl::StatusOr<std::string> ReadTextFile(const std::filesystem::path& path);

}  // namespace oncepay

#include "base/text.h"

#include <cerrno>
#include <fstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace oncepay {

absl::StatusOr<std::string> ReadTextFile(const std::filesystem::path& path) {
  constexpr std::streamsize kMostBytes = 1 << 20;
  std::string text(kMostBytes + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(text.data(), kMostBytes + 1);
  if (file.gcount() > kMostBytes) {
    return absl::InvalidArgumentError(absl::StrCat(path.string(), " is larger than 1 MiB"));
  }
  if (!file.eof()) return absl::ErrnoToStatus(errno, absl::StrCat("cannot read ", path.string()));
  text.resize(file.gcount());
  if (absl::StrContains(text, '\0')) {
    return absl::InvalidArgumentError(absl::StrCat(path.string(), " must be saved as UTF-8 text"));
  }
  return std::string(absl::StripAsciiWhitespace(absl::StripPrefix(text, "\xEF\xBB\xBF")));
}

}  // namespace oncepay

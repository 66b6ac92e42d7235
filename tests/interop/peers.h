// Programs that scripts/test fetches.
#pragma once

#include "integration/fixture.h"

namespace oncepay::test {

inline std::string Variable(const char* name) {
  return std::string(absl::NullSafeStringView(std::getenv(name)));
}

inline std::string Interop(std::string_view program) {
  if (Variable("ONCEPAY_INTEROP_DIR").empty())
    throw std::runtime_error("run this through scripts/test");
  return absl::StrCat(Variable("ONCEPAY_INTEROP_DIR"), "/", program);
}

// The `sh` blocks of a page under docs/, as one script. `before(offset)` goes in front of each.
inline std::string ScriptOf(const std::string& page,
                            const std::function<std::string(size_t)>& before = nullptr) {
  std::string script;
  for (size_t at = 0; (at = page.find("```sh\n", at)) != std::string::npos;) {
    at += 6;
    absl::StrAppend(&script, before ? before(at) : "", page.substr(at, page.find("```", at) - at));
  }
  return script;
}

class DebianTest : public ServerTest {
 protected:
  void SetUp() override {
    if (Variable("ONCEPAY_DEBIAN_DIR").empty()) GTEST_SKIP() << "needs Debian's packages";
  }
  static std::string Debian(std::string_view program) {
    return absl::StrCat(Variable("ONCEPAY_DEBIAN_DIR"), "/", program);
  }
};

}  // namespace oncepay::test

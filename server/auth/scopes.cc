#include "auth/scopes.h"

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace oncepay {

Scopes Scopes::Named(std::string_view names, bool are_operators) {
  unsigned bits = 0;
  for (const std::string_view name : absl::StrSplit(names, absl::ByAnyChar(" ,"))) {
    for (size_t i = 0; i < kScopeNames.size() - (are_operators ? 0 : 1); ++i) {
      if (absl::EqualsIgnoreCase(name, kScopeNames.at(i)))
        bits |= BitOf(static_cast<Scope>(i)) | BitOf(Scope::kRead);
    }
  }
  if (Scopes(bits).Allow(Scope::kManage)) bits |= BitOf(Scope::kErase);
  return Scopes(bits);
}

}  // namespace oncepay

#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace oncepay {

// What a credential lets its holder do. Each includes kRead, and kManage includes kErase. kOperate
// concerns the whole deployment, and every other one user. A method that needs kNone judges for
// itself.
enum class Scope : uint8_t { kRead, kCharge, kRefund, kErase, kManage, kOperate, kNone };

inline constexpr std::array<std::string_view, 6> kScopeNames = {"read",  "charge", "refund",
                                                                "erase", "manage", "operate"};
inline std::string_view NameOf(Scope scope) { return kScopeNames.at(static_cast<size_t>(scope)); }

class Scopes {
 public:
  // All but kOperate, which only an operator's command can give.
  static Scopes OfAUser() { return Scopes(BitOf(Scope::kOperate) - 1); }
  // From names with spaces or commas between, in any letter case. Other words grant nothing, and
  // so does "operate" unless the names `are_operators`.
  static Scopes Named(std::string_view names, bool are_operators = false);

  bool Allow(Scope scope) const { return scope == Scope::kNone || (bits_ & BitOf(scope)) != 0; }

 private:
  explicit Scopes(unsigned bits) : bits_(bits) {}
  static unsigned BitOf(Scope scope) { return 1U << static_cast<unsigned>(scope); }

  unsigned bits_;
};

}  // namespace oncepay

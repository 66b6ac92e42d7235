#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace oncepay {

// What a credential lets its holder do. Each includes kRead, and kManage includes kErase.
enum class Scope : uint8_t { kRead, kCharge, kRefund, kErase, kManage };

inline constexpr std::array<std::string_view, 5> kScopeNames = {"read", "charge", "refund", "erase",
                                                                "manage"};
inline std::string_view NameOf(Scope scope) { return kScopeNames.at(static_cast<size_t>(scope)); }

class Scopes {
 public:
  static Scopes All() { return Scopes((1U << kScopeNames.size()) - 1); }
  // From names with spaces or commas between, in any letter case. Other words grant nothing.
  static Scopes Named(std::string_view names);

  bool Allow(Scope scope) const { return (bits_ & BitOf(scope)) != 0; }

 private:
  explicit Scopes(unsigned bits) : bits_(bits) {}
  static unsigned BitOf(Scope scope) { return 1U << static_cast<unsigned>(scope); }

  unsigned bits_;
};

}  // namespace oncepay

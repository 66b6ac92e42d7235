#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "auth/scopes.h"
#include "base/call.h"

namespace oncepay {

struct Credentials {
  const Headers& headers;
  // The URI SANs of the client's verified certificate.
  absl::FunctionRef<std::vector<std::string>()> peer_uris;
};

struct Identity {
  // Empty for a person who acts for none.
  std::string user;
  Scopes scopes = Scopes::OfAUser();
  Actor actor;
  // Of a person: all whom they may act for.
  std::vector<std::string> users;
};

// One way of naming the user behind a call. Thread-safe.
class Authenticator {
 public:
  virtual ~Authenticator() = default;
  // Does not block, and keeps no reference to `credentials`.
  virtual void Authenticate(const Credentials& credentials, Reply<Identity> reply) = 0;
};

absl::Status MissingCredential(std::string_view message);
absl::Status InvalidCredential(std::string_view message);

// The value of a header that must be there exactly once.
absl::StatusOr<std::string_view> SingleHeader(const Headers& headers, std::string_view name);
absl::StatusOr<std::string_view> BearerToken(const Headers& headers);

// The user `id`, without surrounding white space and with every scope of a user's, if that can be a
// user's id.
absl::StatusOr<Identity> UserNamed(std::string_view id);

}  // namespace oncepay

#pragma once

#include <string_view>

#include "api/backend.h"
#include "api/transport.h"
#include "google/rpc/status.pb.h"
#include "telemetry/trace.h"

namespace oncepay {

// The one conversion of an error for callers.
google::rpc::Status ToRpcStatus(const absl::Status& status);

// PERMISSION_DENIED unless that identity may do what needs that scope.
absl::Status Authorize(const Identity& identity, Scope scope);

// One call, from its arrival to its status.
class Call {
 public:
  // `method` is the full name, and is never freed. `scope` is what it needs.
  Call(const Backend& backend, Transport& transport, std::string_view method, Scope scope);

  // Authenticates, checks the scope and admits, unless it has already. The request's bytes are
  // added to `load`.
  void Begin(Admission::Load load, absl::AnyInvocable<void(const absl::Status&)> reply);
  // Checks the credential again, for a call that lasts.
  void Authenticate(Reply<Identity> reply);
  void MarkReplayed() { replayed_ = true; }
  // Call once. The transport may then destroy this.
  void End(const absl::Status& status);

  // For work that started when the call arrived, or else at `start`.
  Caller caller() const { return CallerFrom(arrival_); }
  Caller CallerFrom(absl::Time start) const;
  // Once it has begun.
  const Identity& identity() const { return identity_; }
  const Backend& backend() const { return backend_; }
  const Headers& headers() const { return headers_; }
  std::string_view method() const { return method_; }
  Transport& transport() const { return transport_; }

 private:
  const Backend& backend_;
  Transport& transport_;
  const std::string_view method_;
  const Scope scope_;
  const absl::Time arrival_ = absl::Now();
  const Headers headers_;
  Span span_;
  std::optional<Admission::Load> admitted_;
  // For a person who acts for no user, a name that no user can have.
  std::string user_;
  Identity identity_;
  bool replayed_ = false;
};

// A call, and the duty to finish it. Its request and its response live until then.
class OwnedCall {
 public:
  explicit OwnedCall(Call& call) : call_(&call) {}
  OwnedCall(OwnedCall&&) = default;
  OwnedCall& operator=(OwnedCall&&) = default;

  Call* operator->() const { return call_; }
  Call& operator*() const { return *call_; }

 private:
  Call* call_;
};

inline void Finish(OwnedCall call, const absl::Status& status) { call->End(status); }

}  // namespace oncepay

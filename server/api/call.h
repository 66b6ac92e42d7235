#pragma once

#include <grpcpp/server_context.h>

#include <string_view>

#include "api/backend.h"
#include "google/rpc/status.pb.h"
#include "telemetry/trace.h"

namespace oncepay {

// The one conversion of an error for callers.
google::rpc::Status ToRpcStatus(const absl::Status& status);

// One call, from its arrival to its status.
class Call {
 public:
  // `method` is the full name, and is never freed.
  Call(const Backend& backend, grpc::CallbackServerContext& context, std::string_view method);

  // Authenticates and admits. Replies with the user.
  void Begin(Admission::Load load, Reply<std::string> reply);
  // Checks the credential again, for a call that lasts.
  void Authenticate(Reply<std::string> reply);
  void MarkReplayed();
  // Call once. Returns the status to finish with.
  grpc::Status End(const absl::Status& status);

  // For work that started when the call arrived, or else at `start`.
  Caller caller() const { return CallerFrom(arrival_); }
  Caller CallerFrom(absl::Time start) const;
  const Backend& backend() const { return backend_; }
  const Headers& headers() const { return headers_; }
  std::string_view method() const { return method_; }
  grpc::CallbackServerContext& context() const { return context_; }

 private:
  const Backend& backend_;
  grpc::CallbackServerContext& context_;
  const std::string_view method_;
  const absl::Time arrival_ = absl::Now();
  const Headers headers_;
  Span span_;
  std::optional<Admission::Load> admitted_;
  std::string user_;
  bool replayed_ = false;
};

}  // namespace oncepay

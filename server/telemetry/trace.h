#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "base/call.h"

namespace oncepay {

// Exports spans over OTLP/HTTP for as long as it lives. At most one may exist.
class TraceExporter {
 public:
  // `ratio` is the share of calls to sample when they bring no traceparent.
  TraceExporter(std::string_view endpoint, double ratio);
  ~TraceExporter();
};

// A call's span, which continues the call's traceparent. Nearly free if there is neither that
// nor an exporter.
class Span {
 public:
  struct Http {
    std::string_view method;
    std::string_view scheme;
    std::string_view route;
    std::string_view path;
  };

  // Without `http`, it is a gRPC call's.
  Span(std::string_view method, const std::optional<Http>& http, const Headers& headers);
  ~Span();

  // `http_status` is 0 for gRPC.
  void End(absl::StatusCode code, int http_status, bool replayed);
  // Empty if the call is part of no trace.
  std::string TraceId() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace oncepay

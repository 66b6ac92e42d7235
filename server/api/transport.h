#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/call.h"
#include "payments/v1/event_service.pb.h"
#include "telemetry/trace.h"

namespace oncepay {

// What a header takes in memory, beside its text.
inline constexpr size_t kHeaderOverhead = 128;

// What one call needs of gRPC or of HTTP. It holds the request and the response, and lives until
// Finish. Its methods are called from any thread, one at a time, and do not block.
class Transport {
 public:
  struct Ending {
    // As the caller may see it.
    absl::Status status;
    bool replayed = false;
    // Empty unless the call was logged.
    std::string request_id;
  };
  // False if the caller has gone.
  using OnSent = absl::AnyInvocable<void(bool ok)>;

  virtual ~Transport() = default;

  // For the call's span. gRPC has neither.
  virtual std::optional<Span::Http> DescribeHttp() const { return std::nullopt; }
  virtual int HttpStatusOf(const absl::Status& /*shown*/) const { return 0; }

  virtual Headers ReadHeaders() const = 0;
  virtual absl::Time Deadline() const = 0;
  // The URI SANs of the client's verified certificate.
  virtual std::vector<std::string> PeerUris() const = 0;
  virtual bool IsCancelled() const = 0;
  // Of the request without its headers, for admission.
  virtual size_t HeldBytes() const = 0;
  // Keeps the connection from being closed as a stranger's, or as idle.
  virtual void NoteAuthenticated(std::string_view user) = 0;

  // For streams: sends the events, if any, and answers for their memory from then on. After the
  // first time, a proxy can no longer retry the call.
  virtual void Write(payments::v1::ListEventsResponse page, OnSent then) = 0;
  // Whether the stream should end, for its caller to connect anew. gRPC sees to that itself.
  virtual bool IsTooOld() const { return false; }

  virtual void Finish(const Ending& ending) = 0;
};

}  // namespace oncepay

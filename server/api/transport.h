#pragma once

#include <string>
#include <vector>

#include "base/call.h"
#include "google/protobuf/message.h"

namespace oncepay {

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

  virtual std::string_view name() const = 0;
  virtual Headers ReadHeaders() const = 0;
  virtual absl::Time Deadline() const = 0;
  // The URI SANs of the client's verified certificate.
  virtual std::vector<std::string> PeerUris() const = 0;
  virtual bool IsCancelled() const = 0;
  // Of the request, for admission.
  virtual size_t HeldBytes() const = 0;
  // Keeps the connection from being closed as a stranger's, or as idle.
  virtual void NoteAuthenticated(std::string_view user) = 0;

  // For streams. After BeginStream, a proxy can no longer retry the call.
  virtual void BeginStream(OnSent then) = 0;
  virtual void Write(const google::protobuf::Message& message, OnSent then) = 0;

  virtual void Finish(const Ending& ending) = 0;
};

}  // namespace oncepay

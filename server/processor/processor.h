#pragma once

#include <optional>
#include <string>
#include <variant>

#include "absl/functional/any_invocable.h"
#include "absl/time/time.h"
#include "domain/lifecycle.h"

namespace oncepay {

// One attempt at work that is owed to a processor.
struct Operation {
  std::string user;
  // The same in every attempt, on every replica. Idempotency keys derive from it.
  std::string id;
  OperationKind kind = OperationKind::kCharge;
  // The payment or the refund that waits.
  std::string resource_id;
  int64_t amount = 0;
  int64_t lease = 0;
  // 1 if no earlier attempt can have reached the processor since the last Progress.
  int64_t attempt = 0;
  // From the last Progress.
  std::string reference;
  // It came in a batch, and gives way to single calls.
  bool bulk = false;
  pb::Payment payment;
  // No request may be under way after this, since another replica may then take over.
  absl::Time deadline;
};

// The processor has given an id, which must be stored before the next step.
struct Progress {
  std::string reference;
};

// The processor may or may not have acted, or has not finished.
struct Unknown {
  // For operators. It holds no secret.
  std::string cause;
  // Absent: back off.
  std::optional<absl::Duration> retry_after;
};

using Report = std::variant<Unknown, Progress, Outcome>;

// Moves money. However often an operation is started, it must take effect at most once.
class Processor {
 public:
  // Makes the reports that are still owed.
  virtual ~Processor() = default;
  // How many operations may be under way at once.
  virtual size_t capacity() const = 0;
  // How many more it could begin soon, for all that its rate allows.
  virtual size_t Room() const { return capacity(); }
  // Does not block. `operation` is valid until `done` is called, once, on any thread.
  virtual void Start(const Operation& operation, absl::AnyInvocable<void(Report)> done) = 0;
};

}  // namespace oncepay

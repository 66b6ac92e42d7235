#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <variant>

#include "absl/functional/any_invocable.h"
#include "absl/time/time.h"
#include "domain/compare.h"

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
  // After this, no request may be sent that could begin to move its money.
  absl::Time begin_by = absl::InfiniteFuture();

  bool MayBegin() const { return absl::Now() < begin_by; }
};

// The processor has given an id, which must be stored before the next step.
struct Progress {
  std::string reference;
};

// The processor may or may not have acted.
struct Unknown {
  // For operators. It holds no secret.
  std::string cause;
  // Absent: back off.
  std::optional<absl::Duration> retry_after;
  // The processor holds the request back, and may yet carry it out. It must not be sent again.
  bool is_paused = false;
};

using Report = std::variant<Unknown, Progress, Outcome>;

// The bounds of a blocking read of the processor.
struct Errand {
  absl::Time deadline;
  // Ends it within a second, once it is true.
  const std::atomic<bool>& abandon;
};

// The processor's notice that something may have happened. It is a reason to look, never the truth.
struct Hint {
  // What it says of the payment. If we hold that already, there is no need to look.
  enum class Claim : uint8_t { kOther, kHeld, kCaptured, kEnded };
  std::string event_id;
  // The payment's.
  std::string processor_reference;
  Claim claim = Claim::kOther;
};

// What follows one part of a list.
struct Continuation {
  std::string cursor;
  bool has_more = false;
};

// A part of the processor's list of changes.
struct Changes {
  std::vector<Hint> hints;
  Continuation next;
};

// A part of the processor's statement.
struct StatementPage {
  std::vector<StatementLine> lines;
  Continuation next;
};

// From its start, to before its end.
struct Period {
  absl::Time start;
  absl::Time end;
};

// Moves money. However often an operation is started, it must take effect at most once.
class Processor {
 public:
  // Makes the reports that are still owed.
  virtual ~Processor() = default;
  // How many operations may be under way at once.
  virtual size_t capacity() const = 0;
  // How many more it could begin soon, for all that its rate allows.
  virtual size_t Room() const { return capacity(); }
  // Whether a charge has a first step that moves no money, and that ends with Progress.
  virtual bool PreparesCharges() const { return false; }

  // Does not block. `operation` is valid until `done` is called, once, on any thread.
  virtual void Start(const Operation& operation, absl::AnyInvocable<void(Report)> done) = 0;

  // Reads what has become of a payment. It moves no money, but it ends an attempt that the payer
  // has failed or has left for too long. Its errors are for operators, and hold no secret.
  virtual absl::StatusOr<Observation> Look(const PaymentRecords& records, const Errand& errand) = 0;
  // For how long it lists its changes. Zero if it has no such list.
  virtual absl::Duration ChangesKeptFor() const { return absl::ZeroDuration(); }
  // The first cursor is empty. A change may come more than once.
  virtual absl::StatusOr<Changes> FetchChanges(const std::string& /*cursor*/,
                                               const Errand& /*errand*/) {
    return Changes{};
  }

  // The lines of a period, and perhaps others. The first cursor is empty.
  virtual absl::StatusOr<StatementPage> FetchLines(const Period& period, const std::string& cursor,
                                                   const Errand& errand) = 0;
  // How long after its own time a line can first appear.
  virtual absl::Duration LinesLateBy() const = 0;
  // Whether it allows so few reads that a book in which nothing moves must be read less often.
  virtual bool RationsReads() const { return false; }
  // Every line of one payment, as far as `records` knows its refunds and disputes.
  virtual absl::StatusOr<std::vector<StatementLine>> FetchLinesOf(const PaymentRecords& records,
                                                                  const Errand& errand) = 0;
  // The lines that a line of the kind kPayout has paid out. Nothing if that is not known yet.
  virtual absl::StatusOr<std::optional<StatementPage>> FetchPayout(const std::string& /*payout*/,
                                                                   const std::string& /*cursor*/,
                                                                   const Errand& /*errand*/) {
    return StatementPage{};
  }
};

}  // namespace oncepay

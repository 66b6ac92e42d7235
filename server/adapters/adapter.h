#pragma once

// What Oncepay needs of a processor.

#include <variant>

#include "adapters/health.h"
#include "adapters/throttle.h"
#include "domain/compare.h"
#include "domain/observe.h"
#include "http/client.h"
#include "http/url.h"
#include "http/web_handler.h"

namespace oncepay {

struct ProcessorCredentials {
  std::string url;
  std::string api_key;
  std::vector<std::string> webhook_secrets;
  // For a processor whose keys serve several accounts, and whose reports need another key.
  std::string merchant_account;
  std::string report_key;

  bool operator==(const ProcessorCredentials&) const = default;
};

inline constexpr std::string_view kCustomerNamePrefix = "oncepay_";

// All that an adapter may use for one call. Its requests keep to the rate and to the deadline.
struct Context {
  ProcessorCredentials credentials;
  HttpClient& http;
  Throttle& throttle;
  Throttle::Rank rank = Throttle::Rank::kRead;
  absl::Time deadline;
  Health& health;
  // Where payers reach this deployment, if they can, and how long they have to act.
  std::string public_url;
  absl::Duration action_timeout;
  // For the log.
  std::string resource_id;
  // For a charge that is to save its method: the random name of its payer's customer, who must be
  // made if the payment has none.
  std::string customer_name;
};

// A notification that is only a reason to poll. If we hold what it says already, there is no need.
// The last is about a saved method, and has its token for a reference.
enum class Hint : uint8_t { kChanged, kHeld, kCaptured, kEnded, kMethodChanged };

// One that says what has become of the attempt, and so needs no poll.
struct SeenAttempt {
  Outcome outcome;
  // Of the operation that it answers, if any.
  std::string operation_id;
};

// One that says that the lines of a payout can be fetched.
struct SeenPayout {
  std::string id;
};

// What a processor says unasked. It may repeat, and come in any order.
struct Notification {
  std::string id;
  // The processor's id for the attempt, or ours. Empty for what only a sync can make sense of.
  std::string reference;
  std::variant<Hint, SeenAttempt, SeenRefund, pb::Dispute, SeenPayout> word;
  // Only the sandbox has notifications that have yet to arrive.
  absl::Duration delay;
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

// What has come of one try at an operation.
struct Report : std::variant<Unknown, Progress, Outcome> {
  using variant::variant;
  // For the inbox. The sandbox has no state from which to send webhooks, so it gives them here.
  std::vector<Notification> later;
  // The processor's id for a customer whom this try has made.
  std::string customer;
};

// From its start, to before its end.
struct Period {
  absl::Time start;
  absl::Time end;
};

// A part of one of the processor's lists.
template <typename Item>
struct ListPart {
  std::vector<Item> items;
  // Set if more follow: the id to go on after.
  std::string next;
  // Of changes: the processor's time for the newest of these.
  absl::Time newest = absl::InfinitePast();
};

// A processor's protocol. An adapter holds no state and no thread, and never blocks. Its errors are
// for operators, and hold no secret.
class Adapter {
 public:
  struct Abilities {
    // How many operations may be under way at once.
    size_t capacity;
    // Whether a charge has a first step that moves no money, and that ends with Progress.
    bool prepares_charges = false;
    // Whether every charge must be a hold that is then captured.
    bool authorizes_first = false;
    // Whether its own form gives no token that could be saved.
    bool saves_only_on_page = false;
    // Each of these says that the methods under its name work.
    bool can_identify = false;
    bool can_read = false;
    // For how long it lists its changes. Zero if it has no such list.
    absl::Duration changes_kept_for;
    // Without a list of its own, its statement is the lines of the payments whose money has moved.
    bool lists_lines = false;
    // If its lines come only with payouts: how long that may take before one is missing.
    absl::Duration pays_out_within;
    // How long after its own time a change or a line can first appear.
    absl::Duration lists_late_by;
    // Whether it allows so few reads that a statement in which nothing moves is read less often.
    bool rations_reads = false;
  };
  using Lines = ListPart<StatementLine>;

  virtual ~Adapter() = default;
  virtual Abilities abilities() const = 0;
  // INVALID_ARGUMENT, naming the flag, if they are malformed or lack a part.
  virtual absl::Status Check(const ProcessorCredentials& /*credentials*/) const {
    return absl::OkStatus();
  }
  virtual bool CanReadStatement(const ProcessorCredentials& /*credentials*/) const { return true; }
  virtual bool IsLive(const ProcessorCredentials& /*credentials*/) const { return false; }
  // Nothing if it has none.
  virtual std::optional<RateLimits> DocumentedRate(
      const ProcessorCredentials& /*credentials*/) const {
    return std::nullopt;
  }

  // However often an operation is sent, it must take effect at most once. The payment is
  // AsOnlyAttempt, with the processor's own tokens. The charge of a hosted page makes that page,
  // and its cancel closes it.
  virtual Task<Report> Send(const Context& context, const Operation& operation,
                            const Attempt& attempt, const pb::Payment& payment) const = 0;
  // Checks its signature. An error is the sender's to see.
  virtual absl::StatusOr<std::vector<Notification>> ParseWebhook(
      const ProcessorCredentials& /*credentials*/, const RestRequest& /*request*/) const {
    return absl::UnimplementedError("this processor sends no webhooks");
  }

  // For a processor whose payers come back through Oncepay: passes on what their browser has
  // brought.
  virtual Task<absl::StatusOr<std::vector<Notification>>> Resume(const Context& /*context*/,
                                                                 const Form& /*brought*/) const {
    co_return Lacking();
  }

  // Nothing if the processor no longer keeps it.
  virtual Task<absl::StatusOr<std::optional<pb::MethodSummary>>> ReadMethod(
      const Context& /*context*/, const SeenMethod& method) const {
    co_return method.summary;
  }
  // An error counts only if the method can still be read.
  virtual Task<absl::Status> RemoveMethod(const Context& /*context*/,
                                          const SeenMethod& /*method*/) const {
    co_return absl::OkStatus();
  }

  // can_identify. Empty if the key may not read its account, and UNAUTHENTICATED if it is invalid.
  virtual Task<absl::StatusOr<std::string>> ReadIdentity(const Context& /*context*/) const {
    co_return Lacking();
  }
  virtual Task<absl::StatusOr<bool>> Knows(const Context& /*context*/,
                                           const std::string& /*reference*/) const {
    co_return Lacking();
  }

  // can_read. It moves no money, but it ends an attempt that the payer has failed or has left for
  // too long, and closes its page. Refunds and disputes are needed only if `records` has succeeded.
  virtual Task<absl::StatusOr<Observation>> Read(const Context& /*context*/,
                                                 const PaymentRecords& /*records*/) const {
    co_return Lacking();
  }

  // changes_kept_for. NOT_FOUND if `after` has grown too old for the list.
  virtual Task<absl::StatusOr<ListPart<Notification>>> ListChanges(
      const Context& /*context*/, absl::Time /*since*/, const std::string& /*after*/) const {
    co_return Lacking();
  }

  // lists_lines. Those of a period, and perhaps others.
  virtual Task<absl::StatusOr<Lines>> ListLines(const Context& /*context*/,
                                                const Period& /*period*/,
                                                const std::string& /*after*/) const {
    co_return Lacking();
  }
  // Those that a line of the kind kPayout has paid out. Nothing if that is not known yet.
  virtual Task<absl::StatusOr<std::optional<Lines>>> ListPayout(
      const Context& /*context*/, const std::string& /*payout*/,
      const std::string& /*after*/) const {
    co_return Lacking();
  }
  // Every line of one payment, as far as `records` knows its refunds and disputes.
  virtual Task<absl::StatusOr<std::vector<StatementLine>>> LinesOf(
      const Context& /*context*/, const PaymentRecords& /*records*/) const {
    co_return std::vector<StatementLine>();
  }

 private:
  static absl::Status Lacking() { return absl::UnimplementedError("the processor cannot do that"); }
};

}  // namespace oncepay

#include "processor/stripe/stripe.h"

#include "base/thread_pool.h"
#include "processor/stripe/attempt.h"
#include "processor/stripe/events.h"
#include "processor/stripe/lines.h"
#include "processor/stripe/look.h"

namespace oncepay {
namespace {

constexpr int kThreads = 64;

class Stripe final : public Processor {
 public:
  Stripe(StripeAccess& access, Throttle& throttle, absl::Duration action_timeout)
      : access_(access), throttle_(throttle), action_timeout_(action_timeout) {}
  ~Stripe() override { abandon_ = true; }

  size_t capacity() const override { return kThreads; }
  size_t Room() const override { return throttle_.Room(absl::Now()); }
  bool PreparesCharges() const override { return true; }

  void Start(const Operation& operation, absl::AnyInvocable<void(Report)> done) override {
    threads_.Submit([this, &operation, done = std::move(done)]() mutable {
      done(AttemptAtStripe({access_,
                            throttle_,
                            operation.bulk ? Priority::kBulk : Priority::kSingle,
                            {operation.deadline, abandon_},
                            operation.resource_id},
                           operation, action_timeout_));
    });
  }

  absl::StatusOr<Observation> Look(const PaymentRecords& records, const Errand& errand) override {
    return LookAtStripe(ClientFor(errand, records.payment.id()), records);
  }
  absl::Duration ChangesKeptFor() const override { return absl::Hours(30 * 24); }
  absl::StatusOr<Changes> FetchChanges(const std::string& cursor, const Errand& errand) override {
    return FetchStripeEvents(ClientFor(errand), cursor);
  }

  absl::StatusOr<StatementPage> FetchLines(const Period& period, const std::string& cursor,
                                           const Errand& errand) override {
    return FetchStripeLines(ClientFor(errand), period, cursor);
  }
  absl::Duration LinesLateBy() const override { return absl::Minutes(2); }
  // An account with few payments gets 10,000 a month, and the sync takes 8,900 of them.
  bool RationsReads() const override { return true; }
  absl::StatusOr<std::vector<StatementLine>> FetchLinesOf(const PaymentRecords& records,
                                                          const Errand& errand) override {
    return FetchStripeLinesOf(ClientFor(errand, records.payment.id()), records);
  }
  absl::StatusOr<std::optional<StatementPage>> FetchPayout(const std::string& payout,
                                                           const std::string& cursor,
                                                           const Errand& errand) override {
    return FetchStripePayout(ClientFor(errand), payout, cursor);
  }

 private:
  // Even a read that a payer waits for gives way to checkouts, since anybody can reload a page.
  StripeClient ClientFor(const Errand& errand, std::string_view resource_id = "") const {
    return {access_, throttle_, Priority::kBackground, errand, resource_id};
  }

  StripeAccess& access_;
  Throttle& throttle_;
  const absl::Duration action_timeout_;
  std::atomic<bool> abandon_ = false;
  ThreadPool threads_{kThreads};
};

}  // namespace

std::unique_ptr<Processor> NewStripe(StripeAccess& access, Throttle& throttle,
                                     absl::Duration action_timeout) {
  return std::make_unique<Stripe>(access, throttle, action_timeout);
}

ProcessorCredentials StripeCredentials(const StripeOptions& options, absl::Duration timeout,
                                       const std::atomic<bool>& abandon) {
  const auto get = [options, timeout, &abandon](const std::string& path) {
    StripeAccess access(options);
    Throttle throttle(StripeRateLimits(options));
    return StripeClient{access, throttle, Priority::kSingle, {absl::Now() + timeout, abandon}}.Get(
        path);
  };
  return {std::string(kStripeName), options.IsLive(),
          [get]() -> absl::StatusOr<std::string> {
            const StripeAnswer account = get("account");
            if (account.ok() || account.http_status == 403) return account.object.id;
            if (account.http_status == 401) return absl::UnauthenticatedError(account.error);
            return absl::UnavailableError(account.error);
          },
          [get](const std::string& intent) -> absl::StatusOr<bool> {
            absl::Status status = get("payment_intents/" + intent).ToStatus();
            if (status.ok() || absl::IsNotFound(status)) return status.ok();
            return status;
          }};
}

}  // namespace oncepay

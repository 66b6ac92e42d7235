#include "domain/route.h"

#include <algorithm>

#include "domain/release.h"

namespace oncepay {
namespace {

// With those that a processor has made unasked.
constexpr int kMostAttempts = 16;

bool IsOpen(const pb::Attempt& attempt) { return attempt.status() == pb::ATTEMPT_STATUS_OPEN; }

// Abandons every attempt that is still open.
void AbandonOpen(pb::Payment& payment, Operations& operations) {
  payment.clear_fallbacks();
  for (int index = 0; index < payment.attempts_size(); ++index) {
    if (IsOpen(payment.attempts(index)))
      Release(payment, index, operations[AttemptId(payment, index)]).Abandon();
  }
}

// An account that is down goes last, rather than not at all: an outage fails no charge.
void StartNext(pb::Payment& payment, Operations& operations, const Routing& routing,
               absl::Duration timeout, bool is_awaited) {
  auto& ways = *payment.mutable_fallbacks();
  auto way = std::ranges::find_if(ways, [&](const pb::Fallback& one) {
    const AccountTerms* account = routing.Find(one.account());
    return account == nullptr || !account->is_down();
  });
  if (way == ways.end()) way = ways.begin();
  const AccountTerms* account = routing.Find(way->account());
  // It has only just been added, and will soon be known here too.
  if (account == nullptr) return;
  const int index = payment.attempts_size();
  pb::Attempt& attempt = *payment.add_attempts();
  attempt.set_status(pb::ATTEMPT_STATUS_OPEN);
  attempt.set_account(account->name);
  attempt.set_processor(account->processor);
  attempt.set_payment_method(way->payment_method());
  attempt.set_customer(way->customer());
  ways.erase(way);
  MakeCurrent(payment, index);

  Operation charge = ChargeAt(*account, payment, timeout);
  charge.is_awaited = is_awaited;
  operations[AttemptId(payment, index)] = std::move(charge);
}

// The transition to `payment`, with only those of `operations` that differ from `open`.
Transition Conclude(pb::Payment payment, pb::PaymentStatus earlier, const Operations& open,
                    Operations operations) {
  std::erase_if(operations, [&](const auto& entry) {
    const std::optional<Operation> was = OperationIn(open, entry.first);
    const std::optional<Operation>& is = entry.second;
    return was && is
               ? was->id == is->id && was->kind == is->kind && was->is_accepted == is->is_accepted
               : !was && !is;
  });
  const pb::PaymentStatus status = payment.status();
  return {.event_type = status == earlier ? "" : Become(payment, status).event_type,
          .payment = std::move(payment),
          .operations = std::move(operations)};
}

class Router {
 public:
  Router(pb::Payment payment, const Operations& open, const Routing& routing, absl::Time now,
         std::vector<Discrepancy>& found)
      : payment_(std::move(payment)), open_(open), routing_(routing), now_(now), found_(found) {}

  Transition Run(const std::optional<AttemptWord>& heard) && {
    const pb::PaymentStatus earlier = payment_.status();
    if (MayMovePage(payment_)) LeaveFirstAccount();
    // First, so that an approval which is only learned now is released.
    if (IsUndecided(payment_) && !IsClosing(payment_) && !AwaitsUrlOfPage(payment_) &&
        now_ >= Deadline())
      TimeOut();
    if (heard) Hear(*heard);
    if (IsClosing(payment_)) {
      EndIfClosed();
    } else if (IsUndecided(payment_) && NextStart() <= now_) {
      GoOn();
    }
    std::optional<absl::Duration> route_in;
    if (IsUndecided(payment_) && !AwaitsUrlOfPage(payment_))
      route_in =
          (payment_.fallbacks().empty() ? Deadline() : std::min(Deadline(), NextStart())) - now_;
    Transition transition = Conclude(std::move(payment_), earlier, open_, std::move(operations_));
    if (route_in) transition.route_in = std::max(*route_in, absl::ZeroDuration());
    return transition;
  }

 private:
  std::optional<Operation>& OperationOf(int index) {
    return operations_[AttemptId(payment_, index)];
  }
  bool IsAutomatic() const { return payment_.capture_method() != pb::CAPTURE_METHOD_MANUAL; }
  bool IsPayerAsked() const {
    return std::ranges::any_of(payment_.attempts(), &pb::Attempt::payer_asked);
  }
  bool IsAwaited() const {
    return std::ranges::none_of(open_, [](const auto& entry) {
      return entry.second && entry.second->kind == OperationKind::kCharge &&
             !entry.second->is_awaited;
    });
  }
  absl::Time Deadline() const {
    if (!payment_.has_next_action()) return ToTime(payment_.charge_expire_time());
    return ToTime(payment_.next_action().expire_time()) +
           (IsClosing(payment_) ? routing_.failover_after() : absl::ZeroDuration());
  }

  // When every open attempt will have been silent for long enough.
  absl::Time NextStart() const {
    absl::Time start = absl::InfinitePast();
    for (int index = 0; index < payment_.attempts_size(); ++index) {
      const pb::Attempt& attempt = payment_.attempts(index);
      if (!IsOpen(attempt)) continue;
      if (payment_.fallbacks().empty()) return absl::InfiniteFuture();
      const AccountTerms* account = routing_.Find(attempt.account());
      if (account != nullptr && account->is_down()) continue;
      const absl::Time made = attempt.has_create_time() ? ToTime(attempt.create_time()) : now_;
      start = std::max(start, made + routing_.failover_after());
      // A batch's wait in our own queue is no silence of the processor's, for up to half its time.
      const std::optional<Operation> charge = OperationIn(operations_, AttemptId(payment_, index));
      if (charge && !charge->is_awaited && charge->tries == 0 && charge->reference.empty())
        start = std::max(start, std::min(now_ + (now_ - made), made + (Deadline() - made) / 2));
    }
    return start;
  }

  void GoOn() {
    if (!payment_.fallbacks().empty())
      return StartNext(payment_, operations_, routing_, Deadline() - now_, IsAwaited());
    // The decline that allows the least, and of those the last.
    int worst = 0;
    for (int index = 0; index < payment_.attempts_size(); ++index) {
      if (payment_.attempts(index).failure_advice() >= payment_.attempts(worst).failure_advice())
        worst = index;
    }
    FailAs(worst);
  }

  // Not even one that has been made, and has yet to be sent.
  void StartNoMore() {
    payment_.clear_fallbacks();
    for (int index = 0; index < payment_.attempts_size(); ++index) {
      const pb::Attempt& attempt = payment_.attempts(index);
      std::optional<Operation>& operation = OperationOf(index);
      if (IsOpen(attempt) && !attempt.payer_asked() && operation && !operation->MayHaveMovedMoney())
        Release(payment_, index, operation).Abandon();
    }
  }

  // The page that it may still make would charge at once, so it is never shown. Its account gets
  // another turn after the others.
  void LeaveFirstAccount() {
    payment_.set_authorizes_first(true);
    payment_.mutable_attempts(0)->set_processor(payment_.processor());
    Release(payment_, 0, OperationOf(0)).Abandon();
    payment_.add_fallbacks()->set_account(payment_.account());
  }

  void EndIfClosed() {
    const std::optional<Operation>& cancel = OperationOf(CurrentIndex(payment_));
    if (cancel && !cancel->is_accepted && now_ < Deadline()) return;
    if (payment_.has_next_action()) return FailAsLate();
    payment_ = Become(std::move(payment_), pb::PAYMENT_STATUS_CANCELED).payment;
  }

  void TimeOut() {
    if (payment_.page_reference().empty() || !payment_.has_next_action()) return FailAsLate();
    AbandonOpen(payment_, operations_);
  }

  void FailAsLate() {
    const Outcome outcome = IsPayerAsked() ? PayerTimedOut(payment_) : ChargeTimedOut();
    payment_.set_failure_code(outcome.failure_code);
    payment_.set_failure_message(outcome.failure_message);
    Fail(outcome.advice);
  }

  void FailAs(int index) {
    MakeCurrent(payment_, index);
    const pb::Attempt& attempt = payment_.attempts(index);
    payment_.set_failure_code(attempt.failure_code());
    payment_.set_failure_message(attempt.failure_message());
    Fail(attempt.failure_advice());
  }

  void Fail(pb::FailureAdvice advice) {
    if (advice == pb::FAILURE_ADVICE_UNSPECIFIED) advice = pb::FAILURE_ADVICE_ASK_PAYER;
    for (const pb::Attempt& attempt : payment_.attempts())
      advice = std::max(advice, attempt.failure_advice());
    payment_.set_failure_advice(advice);
    AbandonOpen(payment_, operations_);
    payment_ = Become(std::move(payment_), pb::PAYMENT_STATUS_FAILED).payment;
  }

  // A processor that has forgotten a key can make a second payment for one attempt. That becomes an
  // attempt of its own, so that it is released. Nothing if the word needs no attempt.
  std::optional<int> IndexFor(const AttemptWord& heard) {
    const std::string& reference = heard.outcome.processor_reference;
    const pb::Attempt named = payment_.attempts(heard.index);
    if (heard.is_of_refund || reference.empty() || named.processor_reference().empty())
      return heard.index;
    for (int index = 0; index < payment_.attempts_size(); ++index) {
      const pb::Attempt& attempt = payment_.attempts(index);
      if (attempt.account() == named.account() && attempt.processor_reference() == reference)
        return index;
    }
    if (heard.outcome.state == Outcome::State::kFailed || payment_.attempts_size() == kMostAttempts)
      return std::nullopt;
    pb::Attempt& stray = *payment_.add_attempts();
    stray.set_status(pb::ATTEMPT_STATUS_ABANDONED);
    stray.set_account(named.account());
    stray.set_processor(named.processor());
    return payment_.attempts_size() - 1;
  }

  void Hear(const AttemptWord& heard) {
    const std::optional<int> index = IndexFor(heard);
    if (!index) return;
    const pb::AttemptStatus status = payment_.attempts(*index).status();
    std::optional<Operation>& operation = OperationOf(*index);
    if (status != pb::ATTEMPT_STATUS_OPEN && status != pb::ATTEMPT_STATUS_CHOSEN) {
      Release release(payment_, *index, operation);
      return heard.is_of_refund ? release.HearOfRefund(heard.outcome, heard.operation_id, found_)
                                : release.Hear(heard.outcome, heard.operation_id, found_);
    }
    // No decline undoes an approval.
    if (status == pb::ATTEMPT_STATUS_CHOSEN && heard.outcome.state == Outcome::State::kFailed)
      return;
    const Attempt before = AttemptOf(payment_, *index, operation);
    std::optional<Attempt> after = Observe(before, heard.outcome, heard.operation_id);
    if (!after) return;
    payment_.mutable_attempts(*index)->set_processor_reference(after->reference);
    operation = after->operation;
    if (status == pb::ATTEMPT_STATUS_OPEN)
      return MoveOpen(*index, before, *std::move(after), heard.outcome);
    MoveChosen(*index, before, *after, heard.outcome);
  }

  void MoveOpen(int index, const Attempt& before, Attempt after, const Outcome& heard) {
    using enum Attempt::State;
    pb::Attempt& attempt = *payment_.mutable_attempts(index);
    if (after.state == kFailed || after.state == kCanceled) {
      Decline(attempt, heard);
      if (attempt.payer_asked()) return FailAs(index);
      if (attempt.failure_advice() != pb::FAILURE_ADVICE_RETRY_LATER || heard.must_wait)
        StartNoMore();
      return;
    }
    if (after.state == before.state && heard.page.empty()) return;
    if (after.state == kNeedsPayer || !heard.page.empty()) {
      if (IsPayerAsked() && !attempt.payer_asked())
        return Release(payment_, index, OperationOf(index)).Abandon();
      attempt.set_payer_asked(true);
      StartNoMore();
    } else if (after.state != kOpen) {
      Choose(index, after);
    }
    const absl::Time deadline = Deadline();

    MakeCurrent(payment_, index);
    payment_ = Follow(std::move(payment_), before, after, heard).payment;
    // The payer has acted, and the bank has what was left of their time.
    if (after.state == kOpen) *payment_.mutable_charge_expire_time() = ToTimestamp(deadline);
  }

  void Choose(int index, Attempt& chosen) {
    pb::Attempt& attempt = *payment_.mutable_attempts(index);
    attempt.set_status(pb::ATTEMPT_STATUS_CHOSEN);
    attempt.set_approved(true);
    AbandonOpen(payment_, operations_);
    if (chosen.state != Attempt::State::kHeld || !IsAutomatic()) return;
    OperationOf(index) = chosen.operation = {.kind = OperationKind::kCapture,
                                             .amount = payment_.amount(),
                                             .account = attempt.account(),
                                             .is_awaited = IsAwaited()};
  }

  void MoveChosen(int index, const Attempt& before, const Attempt& after, const Outcome& heard) {
    payment_ = Follow(std::move(payment_), before, after, heard).payment;
    const bool is_gone = after.state == Attempt::State::kCanceled;
    if (is_gone) payment_.mutable_attempts(index)->set_status(pb::ATTEMPT_STATUS_RELEASED);
    if (!IsAutomatic() || after.operation || after.state == Attempt::State::kCaptured) return;
    // Nobody will ask for the capture again, and no other attempt may be chosen.
    if (!is_gone) Release(payment_, index, OperationOf(index)).Abandon();
    if (payment_.failure_code().empty()) payment_.set_failure_code("capture_refused");
    Fail(pb::FAILURE_ADVICE_RETRY_LATER);
  }

  pb::Payment payment_;
  const Operations& open_;
  Operations operations_ = open_;
  const Routing& routing_;
  const absl::Time now_;
  std::vector<Discrepancy>& found_;
};

}  // namespace

Transition Route(pb::Payment payment, const Operations& open,
                 const std::optional<AttemptWord>& heard, const Routing& routing, absl::Time now,
                 std::vector<Discrepancy>& found) {
  return Router(std::move(payment), open, routing, now, found).Run(heard);
}

Operation ChargeAt(const AccountTerms& account, const pb::Payment& payment,
                   absl::Duration timeout) {
  return {.kind = OperationKind::kCharge,
          .amount = payment.amount(),
          // A page can charge only once it is shown, and it is shown only once its id is durable.
          .is_preparing = account.prepares_charges || payment.hosted_page(),
          .account = account.name,
          .timeout = timeout};
}

void StartRoute(Transition& transition, const Routing& routing, absl::Duration timeout) {
  pb::Payment& payment = transition.payment;
  payment.set_authorizes_first(true);
  StartNext(payment, transition.operations, routing, timeout, /*is_awaited=*/true);
  transition.route_in =
      payment.fallbacks().empty() ? timeout : std::min(timeout, routing.failover_after());
}

bool IsClosing(const pb::Payment& payment) {
  return IsUndecided(payment) && !payment.page_reference().empty() &&
         std::ranges::none_of(payment.attempts(), IsOpen);
}

bool AwaitsUrlOfPage(const pb::Payment& payment) {
  return HasUnpaidPage(payment) && !payment.has_next_action() &&
         std::ranges::any_of(payment.attempts(), IsOpen);
}

bool MayMovePage(const pb::Payment& payment) {
  return payment.hosted_page() && !payment.authorizes_first() && !payment.fallbacks().empty();
}

Transition CancelUndecided(pb::Payment payment, const Operations& open, const Routing& routing) {
  const pb::PaymentStatus earlier = payment.status();
  Operations operations = open;
  AbandonOpen(payment, operations);
  const bool closes = IsClosing(payment);
  const pb::PaymentStatus status =
      closes ? pb::PAYMENT_STATUS_PROCESSING : pb::PAYMENT_STATUS_CANCELED;
  Transition transition =
      Conclude(Become(std::move(payment), status).payment, earlier, open, std::move(operations));
  if (closes) transition.charge_timeout = transition.route_in = routing.failover_after();
  return transition;
}

}  // namespace oncepay

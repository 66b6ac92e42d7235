#include "domain/observe.h"

#include <algorithm>

#include "absl/numeric/int128.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/crypto.h"

namespace oncepay {
namespace {

using State = Outcome::State;

// The sum of `part(resource)`, up to `most`.
template <typename Resource, typename Part>
int64_t Sum(const std::vector<Resource>& resources, int64_t most, Part part) {
  absl::int128 sum = 0;
  for (const Resource& resource : resources) sum += std::invoke(part, resource);
  return static_cast<int64_t>(std::min<absl::int128>(sum, most));
}

// A chargeback outranks any inquiry, and a loss can still be won on appeal.
int ProgressOf(const pb::Dispute& dispute) {
  const int within_kind = dispute.status() == pb::DISPUTE_STATUS_OPEN  ? 0
                          : dispute.status() == pb::DISPUTE_STATUS_WON ? 2
                                                                       : 1;
  return (dispute.inquiry() ? 0 : 3) + within_kind;
}

class Observer {
 public:
  explicit Observer(PaymentRecords& records) : records_(records), payment_(records.payment) {}

  Findings Run(const Observation& observation) && {
    if (observation.payment && payment_.status() != pb::PAYMENT_STATUS_PENDING)
      SeeAttempt(*observation.payment, observation.operation_id);
    findings_.is_early = !CurrentAttempt(payment_, records_.operation).HasEnded() &&
                         !(observation.refunds.empty() && observation.disputes.empty());
    if (payment_.status() == pb::PAYMENT_STATUS_SUCCEEDED) {
      // Failures first, since they make room for the rest.
      for (const bool failures : {true, false}) {
        for (const SeenRefund& seen : observation.refunds) {
          if ((seen.outcome.state == State::kFailed) == failures) SeeRefund(seen);
        }
      }
      for (const pb::Dispute& seen : observation.disputes) SeeDispute(seen);
    }
    return std::move(findings_);
  }

 private:
  // The processor's words could bring back what a redaction has erased.
  std::string MessageOf(const Outcome& outcome) const {
    return payment_.has_redact_time() ? "" : outcome.failure_message;
  }

  void SeeAttempt(const Outcome& seen, std::string_view operation_id) {
    const Attempt before = CurrentAttempt(payment_, records_.operation);
    if (before.state >= Attempt::State::kFailed && seen.state == State::kSucceeded) {
      findings_.discrepancies.push_back(
          {"charged_after_failure", seen.processor_reference, seen.captured_amount});
    }
    const std::optional<Attempt> after = Observe(before, seen, operation_id);
    if (!after) return;

    if (!seen.processor_reference.empty()) payment_.set_processor_reference(after->reference);
    payment_.set_failure_code(seen.failure_code);
    payment_.set_failure_message(MessageOf(seen));
    if (before.IsDoing(OperationKind::kCancel) && seen.state == State::kSucceeded)
      payment_.set_failure_code("already_captured");
    if (seen.state == State::kSucceeded) payment_.set_captured_amount(seen.captured_amount);
    if (seen.state == State::kNeedsPayer)
      payment_.mutable_next_action()->set_redirect_url(seen.redirect_url);
    if (seen.expire_time) {
      *(seen.state == State::kNeedsPayer ? payment_.mutable_next_action()->mutable_expire_time()
                                         : payment_.mutable_capture_expire_time()) =
          // As the database keeps it.
          ToTimestamp(absl::FromUnixMicros(absl::ToUnixMicros(*seen.expire_time)));
    }
    Transition& transition = findings_.transitions.emplace_back(Become(payment_, StatusOf(*after)));
    transition.operation = records_.operation = after->operation;
    if (StatusOf(*after) == payment_.status()) transition.event_type.clear();
    payment_ = transition.payment;
  }

  // Null if it is not one of ours.
  pb::Refund* FindRefund(const SeenRefund& seen) {
    const std::string& reference = seen.outcome.processor_reference;
    auto found = std::ranges::find(records_.refunds, reference, &pb::Refund::processor_reference);
    if (!reference.empty() && found != records_.refunds.end()) return &*found;
    found = std::ranges::find(records_.refunds, seen.id, &pb::Refund::id);
    if (found == records_.refunds.end()) return nullptr;
    // Another id at the processor is another refund.
    if (!reference.empty() && !found->processor_reference().empty()) return nullptr;
    if (found->status() != pb::REFUND_STATUS_FAILED || seen.outcome.state == State::kFailed)
      return &*found;
    findings_.discrepancies.push_back({"refunded_after_failure", reference, -seen.amount});
    return nullptr;
  }

  void SeeRefund(const SeenRefund& seen) {
    const Outcome& outcome = seen.outcome;
    pb::Refund* refund = FindRefund(seen);
    if (refund == nullptr) {
      refund = &records_.refunds.emplace_back();
      refund->set_id(DerivedId("ref_", payment_.id() + outcome.processor_reference));
      refund->set_payment_id(payment_.id());
      refund->set_amount(seen.amount);
      refund->set_currency(payment_.currency());
      refund->set_processor_reference(outcome.processor_reference);
      refund->set_external(true);
      refund->set_status(pb::REFUND_STATUS_PROCESSING);
      Take("refund.created", *refund);
    }
    const pb::RefundStatus status = outcome.state == State::kSucceeded ? pb::REFUND_STATUS_SUCCEEDED
                                    : outcome.state == State::kFailed
                                        ? pb::REFUND_STATUS_FAILED
                                        : pb::REFUND_STATUS_PROCESSING;
    const bool is_taken_on = status == pb::REFUND_STATUS_PROCESSING && status == refund->status() &&
                             refund->processor_reference().empty();
    if (status <= refund->status() && !is_taken_on) return;
    refund->set_status(status);
    refund->set_failure_code(outcome.failure_code);
    refund->set_failure_message(MessageOf(outcome));
    if (!outcome.processor_reference.empty())
      refund->set_processor_reference(outcome.processor_reference);
    Take(is_taken_on ? "" : "refund." + absl::AsciiStrToLower(NameOf(status)), *refund);
  }

  // The totals are held to the capture. The refunds can exceed it for a while: until ours loses a
  // race with one made at the processor, or until we hear of a failure.
  void Take(std::string event_type, const pb::Refund& refund) {
    const auto sum = [&](pb::RefundStatus status, int64_t most) {
      return Sum(records_.refunds, most,
                 [&](const pb::Refund& one) { return one.status() == status ? one.amount() : 0; });
    };
    payment_.set_refunded_amount(sum(pb::REFUND_STATUS_SUCCEEDED, payment_.captured_amount()));
    payment_.set_pending_refund_amount(
        sum(pb::REFUND_STATUS_PROCESSING, payment_.captured_amount() - payment_.refunded_amount()));
    Transition& transition =
        findings_.transitions.emplace_back(std::move(event_type), payment_, refund);
    if (refund.status() == pb::REFUND_STATUS_PROCESSING && !refund.external())
      transition.operation = {.kind = OperationKind::kRefund, .is_accepted = true};
  }

  void SeeDispute(const pb::Dispute& seen) {
    auto dispute = std::ranges::find(records_.disputes, seen.processor_reference(),
                                     &pb::Dispute::processor_reference);
    if (dispute == records_.disputes.end()) {
      dispute = records_.disputes.insert(dispute, seen);
      dispute->set_id(DerivedId("dis_", payment_.id() + seen.processor_reference()));
      dispute->set_payment_id(payment_.id());
      dispute->set_currency(payment_.currency());
      dispute->set_status(pb::DISPUTE_STATUS_OPEN);
      if (seen.status() != pb::DISPUTE_STATUS_OPEN)
        dispute->set_withdrawn_amount(HoldsMoney(*dispute) ? seen.amount() : 0);
      Take("dispute.created", *dispute);
    }
    // An appeal has a new deadline, though it is no progress.
    const bool has_more_time =
        ToTime(seen.evidence_due_time()) > ToTime(dispute->evidence_due_time());
    const bool progresses = ProgressOf(seen) > ProgressOf(*dispute);
    // Money can move while the status stays. A stale word of that is mended by reconciliation.
    const bool has_other_amounts = ProgressOf(seen) == ProgressOf(*dispute) &&
                                   seen.status() == dispute->status() &&
                                   (seen.amount() != dispute->amount() ||
                                    seen.withdrawn_amount() != dispute->withdrawn_amount());
    if (!progresses && !has_more_time && !has_other_amounts) return;
    if (has_more_time) *dispute->mutable_evidence_due_time() = seen.evidence_due_time();
    if (progresses || has_other_amounts) {
      dispute->set_status(seen.status());
      dispute->set_inquiry(seen.inquiry());
      dispute->set_amount(seen.amount());
      dispute->set_withdrawn_amount(seen.withdrawn_amount());
      dispute->set_reason(seen.reason());
    }
    Take(!progresses || seen.status() == pb::DISPUTE_STATUS_OPEN
             ? "dispute.updated"
             : "dispute." + absl::AsciiStrToLower(NameOf(seen.status())),
         *dispute);
  }

  void Take(std::string event_type, const pb::Dispute& dispute) {
    payment_.set_disputed_amount(Sum(records_.disputes, INT64_MAX, &pb::Dispute::withdrawn_amount));
    findings_.transitions.push_back(
        {.event_type = std::move(event_type), .payment = payment_, .dispute = dispute});
  }

  PaymentRecords& records_;
  pb::Payment& payment_;
  Findings findings_;
};

}  // namespace

absl::StatusOr<Findings> Observe(PaymentRecords& records, const Observation& observation) {
  if (const std::optional<Operation>& open = records.operation;
      open && observation.payment && !open->id.empty() && open->id == observation.operation_id) {
    ABSL_RETURN_IF_ERROR(Invariant(CanEndAs(open->kind, observation.payment->state),
                                   "an outcome fits its operation"));
  }
  for (const SeenRefund& seen : observation.refunds) {
    ABSL_RETURN_IF_ERROR(Invariant(CanEndAs(OperationKind::kRefund, seen.outcome.state),
                                   "an outcome fits its refund"));
  }
  return Observer(records).Run(observation);
}

Observation AnswerTo(const Operation& operation, const Outcome& outcome) {
  if (operation.kind == OperationKind::kRefund)
    return {.refunds = {{outcome, operation.resource_id, operation.amount}}};
  return {.payment = outcome, .operation_id = operation.id};
}

Outcome ChargeTimedOut() {
  return {
      .state = State::kFailed,
      .failure_code = std::string(kChargeTimedOut),
      .failure_message = "The charge could not be made in time. The payer has not been charged."};
}

bool HoldsMoney(const pb::Dispute& dispute) {
  return !dispute.inquiry() && (dispute.status() == pb::DISPUTE_STATUS_OPEN ||
                                dispute.status() == pb::DISPUTE_STATUS_LOST);
}

std::optional<absl::Duration> NextPoll(const PaymentRecords& records, absl::Time now) {
  const pb::Payment& payment = records.payment;
  if (payment.has_next_action()) {
    return std::clamp(ToTime(payment.next_action().expire_time()) - now, absl::ZeroDuration(),
                      absl::Hours(1));
  }
  const bool waits_for_bank = (payment.status() == pb::PAYMENT_STATUS_PROCESSING &&
                               (!records.operation || records.operation->is_accepted)) ||
                              std::ranges::any_of(records.refunds, [](const pb::Refund& refund) {
                                return refund.status() == pb::REFUND_STATUS_PROCESSING &&
                                       !refund.processor_reference().empty();
                              });
  if (waits_for_bank)
    return std::clamp(now - ToTime(payment.update_time()), absl::Hours(1), absl::Hours(12));
  if (payment.status() != pb::PAYMENT_STATUS_AUTHORIZED || !payment.has_capture_expire_time())
    return std::nullopt;
  // Until then, the sweep for lapsed holds sees to it.
  const absl::Duration overdue = now - ToTime(payment.capture_expire_time());
  if (overdue < absl::ZeroDuration()) return std::nullopt;
  return std::clamp(overdue * 4, absl::Minutes(5), absl::Hours(12));
}

}  // namespace oncepay

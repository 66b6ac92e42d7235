#include "domain/observe.h"

#include <algorithm>

#include "absl/numeric/int128.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/crypto.h"
#include "domain/route.h"
#include "google/protobuf/util/message_differencer.h"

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
  Observer(PaymentRecords& records, const Routing& routing, absl::Time now)
      : records_(records), payment_(records.payment), routing_(routing), now_(now) {}

  absl::StatusOr<Findings> Run(Observation observation) && {
    const int index = IndexIn(payment_, observation);
    const std::optional<Operation> open =
        OperationIn(records_.operations, AttemptId(payment_, index));
    ABSL_RETURN_IF_ERROR(Check(observation, index, open));
    if (payment_.has_redact_time()) EraseMessages(observation);
    if (observation.payment) Interpret(observation.payment);
    findings_.is_early = AwaitsAnswer(observation, open);
    if (findings_.is_early || payment_.status() == pb::PAYMENT_STATUS_PENDING)
      return std::move(findings_);

    if (observation.payment && observation.payment->state < State::kCaptureFailed) {
      SeeAttempt({index, *observation.payment, observation.operation_id});
    } else if (IsUndecided(payment_) || MayMovePage(payment_)) {
      SeeByRoute(std::nullopt);
    }
    if (observation.payment) SeeMethod(index, *observation.payment);
    const Attempt::State state = AttemptOf(payment_, index, std::nullopt).state;
    if (state == Attempt::State::kCaptured) {
      SeeAftermath(observation);
    } else if (state < Attempt::State::kCaptured) {
      findings_.is_early = HasFailedCapture(observation) || !observation.refunds.empty() ||
                           !observation.disputes.empty();
    } else if (payment_.authorizes_first()) {
      for (const SeenRefund& seen : observation.refunds)
        SeeByRoute(AttemptWord{index, seen.outcome, seen.id, /*is_of_refund=*/true});
    }
    return std::move(findings_);
  }

 private:
  static bool HasFailedCapture(const Observation& observation) {
    return observation.payment && observation.payment->state == State::kCaptureFailed;
  }

  // The processor's words could bring back what a redaction has erased.
  static void EraseMessages(Observation& observation) {
    if (observation.payment) observation.payment->failure_message.clear();
    for (SeenRefund& seen : observation.refunds) seen.outcome.failure_message.clear();
  }

  void Interpret(std::optional<Outcome>& heard) const {
    Outcome& outcome = heard.value();
    // An authorization of nothing needs no capture.
    if (payment_.verify_only() && outcome.state == State::kAuthorized &&
        outcome.failure_code.empty())
      outcome.state = State::kSucceeded;
    if (payment_.hosted_page() && outcome.state == State::kFailed &&
        outcome.failure_code == kBareDecline)
      heard.reset();
  }

  absl::Status Check(const Observation& observation, int index,
                     const std::optional<Operation>& open) const {
    ABSL_RETURN_IF_ERROR(Invariant(index == 0 || (index > 0 && index < payment_.attempts_size()),
                                   "a word is about one of the payment's attempts"));
    for (const SeenRefund& seen : observation.refunds) {
      ABSL_RETURN_IF_ERROR(Invariant(CanEndAs(OperationKind::kRefund, seen.outcome.state),
                                     "an outcome fits its refund"));
    }
    return Invariant(!open || !observation.payment || !open->IsNamed(observation.operation_id) ||
                         HasFailedCapture(observation) ||
                         CanEndAs(open->kind, observation.payment->state),
                     "an outcome fits its operation");
  }

  // A webhook can overtake the answer to our request. If it names none of our ids, only that answer
  // tells whether it is about the request, or what kind of decline it is.
  bool AwaitsAnswer(const Observation& observation, const std::optional<Operation>& open) const {
    if (!payment_.authorizes_first()) return false;
    const bool is_owed = open && !open->is_accepted;
    if (std::ranges::count(observation.refunds, kUnnamedRefund, &SeenRefund::id) > 0) {
      return is_owed || std::ranges::any_of(records_.refunds, [](const pb::Refund& refund) {
               return refund.status() == pb::REFUND_STATUS_PROCESSING &&
                      refund.processor_reference().empty();
             });
    }
    if (!is_owed || !observation.payment || observation.payment->failure_code.empty() ||
        observation.operation_id.starts_with("op_"))
      return false;
    return observation.payment->state ==
           (open->kind == OperationKind::kCharge ? State::kFailed : State::kAuthorized);
  }

  void SeeAttempt(const AttemptWord& word) {
    if (payment_.authorizes_first()) return SeeByRoute(word);
    const Outcome& seen = word.outcome;
    const Attempt before = AttemptOf(payment_, 0, OperationIn(records_.operations, payment_.id()));
    if (before.state >= Attempt::State::kFailed && seen.state == State::kSucceeded &&
        !payment_.verify_only()) {
      findings_.discrepancies.push_back(
          {std::string(kChargedAfterFailure), seen.processor_reference, seen.captured_amount});
    }
    if (const std::optional<Attempt> after = Observe(before, seen, word.operation_id))
      Take(Follow(payment_, before, *after, seen));
  }

  void SeeByRoute(const std::optional<AttemptWord>& word) {
    Transition routed =
        Route(payment_, records_.operations, word, routing_, now_, findings_.discrepancies);
    if (routed.route_in || !routed.operations.empty() ||
        !google::protobuf::util::MessageDifferencer::Equals(routed.payment, payment_))
      Take(std::move(routed));
  }

  void Take(Transition transition) {
    payment_ = transition.payment;
    for (const auto& [id, operation] : transition.operations) records_.operations[id] = operation;
    findings_.transitions.push_back(std::move(transition));
  }

  // What it adds to the payment goes into the transition that the same word has made.
  void SeeMethod(int index, const Outcome& heard) {
    if (index >= payment_.attempts_size()) return;
    const SeenMethod& seen = heard.method;
    const bool is_chosen = payment_.attempts(index).status() == pb::ATTEMPT_STATUS_CHOSEN;
    const bool counts =
        payment_.authorizes_first()
            ? is_chosen && heard.processor_reference == payment_.processor_reference()
            : !findings_.transitions.empty();
    if (payment_.save_payment_method() && !seen.customer.empty()) {
      findings_.kept = {{}, seen.customer, seen.token};
      pb::SavedMethod& shown = findings_.kept->shown;
      shown.set_account(payment_.attempts(index).account());
      shown.set_id(
          DerivedId("spm_", absl::StrCat(shown.account(), " ", seen.customer, " ", seen.token)));
    }
    if (!counts || (seen.token.empty() && seen.summary.type().empty())) return;
    const pb::Payment before = payment_;
    if (findings_.kept && is_chosen && payment_.saved_method().empty() &&
        !payment_.payer().empty()) {
      pb::SavedMethod& shown = findings_.kept->shown;
      shown.set_payer(payment_.payer());
      findings_.kept->approve_time =
          findings_.transitions.empty() ? ToTime(payment_.update_time()) : now_;
      *shown.mutable_summary() = seen.summary;
      payment_.set_saved_method(shown.id());
    }
    if (!payment_.has_redact_time()) Describe(index, seen);
    if (!findings_.transitions.empty()) {
      findings_.transitions.back().payment = payment_;
    } else if (!google::protobuf::util::MessageDifferencer::Equals(before, payment_)) {
      Take({"", payment_});
    }
  }

  void Describe(int index, const SeenMethod& seen) {
    if (!seen.summary.type().empty()) payment_.mutable_method_summary()->MergeFrom(seen.summary);
    if (!payment_.payment_method().empty()) return;
    payment_.set_payment_method(seen.token);
    if (payment_.authorizes_first())
      payment_.mutable_attempts(index)->set_payment_method(seen.token);
  }

  void SeeAftermath(const Observation& observation) {
    if (HasFailedCapture(observation) && payment_.failure_code() != kCaptureFailedCode) {
      payment_.set_failure_code(kCaptureFailedCode);
      payment_.set_failure_message(observation.payment.value().failure_message);
      Take({"payment.capture_failed", payment_});
      findings_.discrepancies.push_back({std::string(kCaptureFailedCode),
                                         payment_.processor_reference(), 0,
                                         payment_.captured_amount()});
    }
    // Failures first, since they make room for the rest.
    for (const bool failures : {true, false}) {
      for (const SeenRefund& seen : observation.refunds) {
        if ((seen.outcome.state == State::kFailed) == failures) SeeRefund(seen);
      }
    }
    for (const pb::Dispute& seen : observation.disputes) SeeDispute(seen);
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
    refund->set_failure_message(outcome.failure_message);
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
    std::optional<Operation>& operation = transition.operations[refund.id()];
    if (refund.status() == pb::REFUND_STATUS_PROCESSING && !refund.external())
      operation = {.kind = OperationKind::kRefund, .is_accepted = true};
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
  const Routing& routing_;
  const absl::Time now_;
  Findings findings_;
};

}  // namespace

absl::StatusOr<Findings> Observe(PaymentRecords& records, const Observation& observation,
                                 const Routing& routing, absl::Time now) {
  return Observer(records, routing, now).Run(observation);
}

Observation AnswerTo(const Operation& operation, const Outcome& outcome) {
  Observation answer{.attempt_id = operation.IsOfAttempt() ? operation.resource_id : ""};
  if (operation.kind == OperationKind::kRefund) {
    answer.refunds = {{outcome, operation.refund_id(), operation.amount}};
  } else {
    answer.payment = outcome;
    answer.operation_id = operation.id;
  }
  return answer;
}

bool HoldsMoney(const pb::Dispute& dispute) {
  return !dispute.inquiry() && (dispute.status() == pb::DISPUTE_STATUS_OPEN ||
                                dispute.status() == pb::DISPUTE_STATUS_LOST);
}

std::optional<absl::Duration> NextPoll(const PaymentRecords& records, absl::Time now) {
  const pb::Payment& payment = records.payment;
  // Its cancel and its routing see to the rest.
  if (IsClosing(payment)) return std::nullopt;
  if (payment.has_next_action()) {
    // Pages can be many and stay for long, and the processor's list of changes tells of them too.
    return std::clamp(ToTime(payment.next_action().expire_time()) - now, absl::ZeroDuration(),
                      payment.hosted_page() ? absl::InfiniteDuration() : absl::Hours(1));
  }
  // Its page is about to be shown.
  if (HasUnpaidPage(payment)) return std::nullopt;
  const auto open = OperationIn(records.operations, AttemptId(payment, CurrentIndex(payment)));
  const bool waits_for_bank =
      (payment.status() == pb::PAYMENT_STATUS_PROCESSING && (!open || open->is_accepted)) ||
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

#include "domain/lifecycle.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/limits.h"
#include "domain/route.h"
#include "oncepay/currency.h"

namespace oncepay {
namespace {

absl::Status Require(const pb::Payment& payment, pb::PaymentStatus status, std::string_view rule) {
  if (payment.status() == status) return absl::OkStatus();
  return CallerError(
      absl::StatusCode::kFailedPrecondition, "WRONG_PAYMENT_STATUS",
      absl::StrCat("This payment is ", NameOf(payment.status()), ", and ", rule, "."),
      {{"status", pb::PaymentStatus_Name(payment.status())}});
}

absl::Status RequireWithin(int64_t amount, int64_t available, const pb::Payment& payment) {
  if (available > 0 && amount <= available) return absl::OkStatus();
  const std::string& currency = payment.currency();
  std::string message =
      absl::StrCat("This payment has ", FormatMoney(available, currency), " available.");
  for (const auto& [part, fate] :
       {std::pair(payment.refunded_amount(), " has been refunded."),
        {payment.pending_refund_amount(), " is being refunded."},
        {NeverArrived(payment), " never arrived, since its capture failed."},
        {payment.disputed_amount(), " is disputed: the payer's bank has taken it back."}}) {
    if (part > 0) absl::StrAppend(&message, " ", FormatMoney(part, currency), fate);
  }
  return CallerError(absl::StatusCode::kFailedPrecondition, "AMOUNT_EXCEEDS_AVAILABLE", message,
                     {{"available", absl::StrCat(available)}, {"currency", currency}});
}

// Its own way to pay, and then its fallbacks.
std::vector<pb::Fallback> WaysOf(const pb::Payment& payment) {
  std::vector<pb::Fallback> ways(1);
  ways[0].set_account(payment.account());
  ways[0].set_payment_method(payment.payment_method());
  ways[0].set_customer(payment.customer());
  ways.insert(ways.end(), payment.fallbacks().begin(), payment.fallbacks().end());
  return ways;
}

// A saved method decides its account, and its payment's payer.
absl::Status HeedSavedMethod(pb::Fallback& way, pb::Payment& payment, const Charging& charging) {
  const auto found = charging.known.methods.find({charging.user, way.payment_method()});
  if (found == charging.known.methods.end()) return NotFound("saved method");
  const pb::SavedMethod& method = found->second;
  if (!way.account().empty() && way.account() != method.account())
    return InvalidField("account",
                        "must be left out, or be the saved method's: " + method.account());
  if (!payment.payer().empty() && payment.payer() != method.payer())
    return InvalidField("payer", "must be left out, or be that of each saved method");
  way.set_account(method.account());
  payment.set_payer(method.payer());
  return absl::OkStatus();
}

absl::StatusOr<const AccountTerms*> AccountFor(pb::Fallback& way, pb::Payment& payment,
                                               const Charging& charging) {
  if (IsSavedMethodId(way.payment_method())) {
    ABSL_RETURN_IF_ERROR(HeedSavedMethod(way, payment, charging));
  }
  const CustomerHomes& all = charging.known.homes;
  const auto homes = all.find({charging.user, way.customer()});
  return charging.routing.Choose(charging.user, payment.currency(), way.account(),
                                 homes == all.end() ? std::vector<std::string>() : homes->second);
}

// A page that is tied to no account can be made by any. Those that are down go last.
void OfferPage(pb::Payment& payment, const Charging& charging) {
  std::vector<const AccountTerms*> accounts =
      charging.routing.Fitting(charging.user, payment.currency());
  std::erase_if(accounts, [](const AccountTerms* one) { return one->is_elsewhere; });
  std::ranges::stable_partition(accounts, [](const AccountTerms* one) { return !one->is_down(); });
  for (const AccountTerms* account : accounts | std::views::take(1 + limits::kFallbacks)) {
    if (payment.account().empty()) {
      payment.set_account(account->name);
    } else {
      payment.add_fallbacks()->set_account(account->name);
    }
  }
}

absl::Status OweCharge(Transition& transition, const Charging& charging, bool in_batch) {
  pb::Payment& payment = transition.payment;
  if (payment.hosted_page() && payment.account().empty() && payment.customer().empty())
    OfferPage(payment, charging);
  const AccountTerms* first = nullptr;
  absl::Status unfit;
  google::protobuf::RepeatedPtrField<pb::Fallback> usable;
  for (pb::Fallback& way : WaysOf(payment)) {
    const absl::StatusOr<const AccountTerms*> account = AccountFor(way, payment, charging);
    // An account that has been disabled must not stop the payments that could do without it.
    unfit.Update(account.status());
    if (!account.ok() && ReasonOf(account.status()) == "NO_ACCOUNT") continue;
    ABSL_RETURN_IF_ERROR(account.status());
    if (first == nullptr) first = *account;
    way.set_account((*account)->name);
    usable.Add(std::move(way));
  }
  if (first == nullptr) return unfit;
  if (payment.save_payment_method() && !payment.hosted_page() && first->saves_only_on_page)
    return InvalidField("save_payment_method", "needs hosted_page at the account " + first->name);

  const absl::Duration timeout = in_batch || payment.off_session()
                                     ? charging.policy.background_charge_timeout
                                     : charging.policy.charge_timeout;
  transition.charge_timeout = timeout;
  payment.set_status(pb::PAYMENT_STATUS_PROCESSING);
  if (first->authorizes_first || (!payment.fallbacks().empty() && !payment.hosted_page())) {
    payment.mutable_fallbacks()->Swap(&usable);
    StartRoute(transition, charging.routing, timeout);
    return absl::OkStatus();
  }
  // A batch's wait in our own queue is no silence of the processor's.
  if (MayMovePage(payment))
    transition.route_in = in_batch ? timeout / 2 : charging.routing.failover_after();
  payment.set_account(first->name);
  payment.set_processor(first->processor);
  ListOnlyAttempt(payment);
  transition.operations[payment.id()] = ChargeAt(*first, payment, timeout);
  return absl::OkStatus();
}

bool HasWayToPay(const pb::Payment& payment) {
  return !payment.payment_method().empty() || payment.hosted_page();
}

// What a create and a confirm both may give.
template <typename Request>
void TakeWays(const Request& request, pb::Payment& payment) {
  payment.set_payment_method(request.payment_method());
  payment.set_hosted_page(request.hosted_page());
  if (!request.customer().empty()) payment.set_customer(request.customer());
  if (!request.account().empty()) payment.set_account(request.account());
  if (!request.fallbacks().empty()) *payment.mutable_fallbacks() = request.fallbacks();
  if (!request.payer().empty()) payment.set_payer(request.payer());
  if (request.save_payment_method()) payment.set_save_payment_method(true);
  if (request.has_action_timeout()) *payment.mutable_action_timeout() = request.action_timeout();
  if (!request.return_url().empty() || request.off_session()) {
    payment.set_return_url(request.return_url());
    payment.set_off_session(request.off_session());
  }
}

absl::StatusOr<Transition> Send(pb::Payment payment, OperationKind kind, int64_t amount,
                                const Routing& routing) {
  ABSL_RETURN_IF_ERROR(CheckServed(routing.Find(payment.account())));
  payment.clear_failure_code();
  payment.clear_failure_message();
  const Operations owed = {
      {AttemptId(payment, CurrentIndex(payment)),
       Operation{.kind = kind, .amount = amount, .account = payment.account()}}};
  Transition transition = Become(std::move(payment), pb::PAYMENT_STATUS_PROCESSING);
  transition.operations = owed;
  return transition;
}

}  // namespace

Transition Create(std::string id, const pb::CreatePaymentRequest& request) {
  Transition transition{.event_type = "payment.created"};
  pb::Payment& payment = transition.payment;
  payment.set_id(std::move(id));
  payment.set_amount(request.amount());
  payment.set_currency(request.currency());
  payment.set_description(request.description());
  *payment.mutable_metadata() = request.metadata();
  payment.set_reference(request.reference());
  payment.set_capture_method(std::max(request.capture_method(), pb::CAPTURE_METHOD_AUTOMATIC));
  payment.set_verify_only(request.verify_only());
  TakeWays(request, payment);
  payment.set_status(pb::PAYMENT_STATUS_PENDING);
  return transition;
}

absl::StatusOr<pb::Payment> WithMethod(pb::Payment payment,
                                       const pb::ConfirmPaymentRequest& request) {
  ABSL_RETURN_IF_ERROR(
      Require(payment, pb::PAYMENT_STATUS_PENDING, "only a PENDING one can be confirmed"));
  TakeWays(request, payment);
  ABSL_RETURN_IF_ERROR(CheckCombination(payment).ToStatus());
  return payment;
}

std::vector<std::string> CustomersToPlace(const pb::Payment& payment, std::string_view user,
                                          const Routing& routing) {
  std::vector<std::string> customers;
  if (!HasWayToPay(payment) || !routing.HasChoice(user)) return customers;
  for (const pb::Fallback& way : WaysOf(payment)) {
    if (way.account().empty() && !way.customer().empty()) customers.push_back(way.customer());
  }
  return customers;
}

std::vector<std::string> SavedMethodsOf(const pb::Payment& payment) {
  std::vector<std::string> ids;
  if (IsSavedMethodId(payment.payment_method())) ids.push_back(payment.payment_method());
  for (const pb::Fallback& way : payment.fallbacks()) {
    if (IsSavedMethodId(way.payment_method())) ids.push_back(way.payment_method());
  }
  return ids;
}

absl::Status ChargeAtOnce(Transition& created, const Charging& charging, bool in_batch) {
  pb::Payment& payment = created.payment;
  if (HasWayToPay(payment)) {
    ABSL_RETURN_IF_ERROR(OweCharge(created, charging, in_batch));
    // See Restore.
    *payment.mutable_charge_expire_time() =
        ToTimestamp(absl::UnixEpoch() + created.charge_timeout.value());
  } else if (!payment.account().empty() || !payment.fallbacks().empty()) {
    for (const pb::Fallback& way : WaysOf(payment)) {
      if (way.account().empty()) continue;
      ABSL_RETURN_IF_ERROR(charging.routing.Named(charging.user, way.account()).status());
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Transition> Confirm(pb::Payment payment, const pb::ConfirmPaymentRequest& request,
                                   const Charging& charging) {
  ABSL_ASSIGN_OR_RETURN(payment, WithMethod(std::move(payment), request));
  Transition transition = Become(std::move(payment), pb::PAYMENT_STATUS_PROCESSING);
  ABSL_RETURN_IF_ERROR(OweCharge(transition, charging, /*in_batch=*/false));
  return transition;
}

absl::StatusOr<Transition> Capture(pb::Payment payment, const pb::CapturePaymentRequest& request,
                                   const Routing& routing) {
  ABSL_RETURN_IF_ERROR(
      Require(payment, pb::PAYMENT_STATUS_AUTHORIZED, "only an AUTHORIZED one can be captured"));
  const int64_t amount = request.has_amount() ? request.amount() : payment.amount();
  ABSL_RETURN_IF_ERROR(RequireWithin(amount, payment.amount(), payment));
  return Send(std::move(payment), OperationKind::kCapture, amount, routing);
}

absl::StatusOr<Transition> Cancel(pb::Payment payment, const Operations& open,
                                  const Routing& routing) {
  if (IsUndecided(payment)) return CancelUndecided(std::move(payment), open, routing);
  const std::optional<Operation> own =
      HasOperation(payment) ? OperationIn(open, AttemptId(payment, CurrentIndex(payment)))
                            : std::nullopt;
  if (own && own->kind != OperationKind::kCharge) {
    return Require(payment, pb::PAYMENT_STATUS_AUTHORIZED,
                   absl::StrCat("its ", NameOf(own->kind), " is under way"));
  }
  if (payment.status() == pb::PAYMENT_STATUS_PENDING || (own && !own->MayHaveMovedMoney())) {
    Transition transition = Become(std::move(payment), pb::PAYMENT_STATUS_CANCELED);
    if (own) transition.operations[transition.payment.id()] = std::nullopt;
    return transition;
  }
  if (!HasOperation(payment)) {
    ABSL_RETURN_IF_ERROR(Require(payment, pb::PAYMENT_STATUS_AUTHORIZED,
                                 "only one that has not ended can be canceled"));
  }
  const bool was_processing = payment.status() == pb::PAYMENT_STATUS_PROCESSING;
  const int64_t amount = payment.amount();
  ABSL_ASSIGN_OR_RETURN(Transition transition,
                        Send(std::move(payment), OperationKind::kCancel, amount, routing));
  if (was_processing) transition.event_type.clear();
  return transition;
}

absl::StatusOr<Transition> StartRefund(pb::Payment payment, std::string id,
                                       const pb::CreateRefundRequest& request,
                                       std::string_view actor, const Routing& routing) {
  ABSL_RETURN_IF_ERROR(
      Require(payment, pb::PAYMENT_STATUS_SUCCEEDED, "only a SUCCEEDED one can be refunded"));
  ABSL_RETURN_IF_ERROR(CheckServed(routing.Find(payment.account())));
  const int64_t left = std::max<int64_t>(
      0, payment.captured_amount() - NeverArrived(payment) - payment.refunded_amount() -
             payment.pending_refund_amount() - payment.disputed_amount());
  const int64_t amount = request.has_amount() ? request.amount() : left;
  ABSL_RETURN_IF_ERROR(RequireWithin(amount, left, payment));
  payment.set_pending_refund_amount(payment.pending_refund_amount() + amount);
  Operations owed = {
      {id,
       Operation{.kind = OperationKind::kRefund, .amount = amount, .account = payment.account()}}};
  pb::Refund refund;
  refund.set_id(std::move(id));
  refund.set_payment_id(payment.id());
  refund.set_amount(amount);
  refund.set_currency(payment.currency());
  refund.set_reference(request.reference());
  refund.set_reason(request.reason());
  *refund.mutable_metadata() = request.metadata();
  refund.set_actor(actor);
  refund.set_status(pb::REFUND_STATUS_PROCESSING);
  return Transition{"refund.created", std::move(payment), std::move(refund), std::move(owed)};
}

absl::Status ReferenceAlreadyUsed(std::string_view holder_id) {
  return CallerError(absl::StatusCode::kAlreadyExists, "REFERENCE_ALREADY_USED",
                     absl::StrCat("This reference already belongs to ", holder_id, "."),
                     {{"resource_id", holder_id}});
}

}  // namespace oncepay

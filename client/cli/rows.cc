#include "cli/rows.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/amount.h"
#include "cli/output.h"

namespace oncepay::cli {
namespace {

using google::protobuf::DynamicCastMessage;
using google::protobuf::Message;

Row RowFor(const pb::SavedMethod& method) {
  return {{"ID", method.id()},
          {"METHOD", TextOf(method.summary())},
          {"ACCOUNT", method.account()},
          {"CREATED", Time(method.create_time())},
          {"PAYER", method.payer()}};
}

Row RowFor(const pb::Event& event) {
  const pb::Payment& payment = event.payment();
  const int64_t moved =
      payment.captured_amount() > 0 ? payment.captured_amount() : payment.amount();
  return {{"SEQUENCE", absl::StrCat(event.sequence())},
          {"TIME", Time(event.create_time())},
          {"TYPE", event.type()},
          {"RESOURCE",
           payment.id() + event.refund().id() + event.dispute().id() + event.saved_method().id()},
          {"AMOUNT", event.has_saved_method()
                         ? ""
                         : FormatMoney(moved + event.refund().amount() + event.dispute().amount(),
                                       payment.currency() + event.refund().currency() +
                                           event.dispute().currency())},
          {"FAILURE", payment.failure_code() + event.refund().failure_code()},
          {"ACTOR", event.actor().empty() ? event.refund().actor() : event.actor()},
          {"REASON", event.refund().reason() + event.dispute().reason()}};
}

Row RowFor(const pb::Summary::Total& total) {
  const auto amount = [&](int64_t units) { return FormatAmount(units, total.currency()); };
  return {{"CURRENCY", total.currency()},
          {"CAPTURED", amount(total.captured_amount())},
          {"REFUNDED", amount(total.refunded_amount())},
          {"DISPUTED", amount(total.disputed_amount())},
          {"FEES", amount(total.fee_amount())},
          {"NET", amount(total.net_amount())}};
}

Row RowFor(const pb::Settlement& line) {
  return {{"TIME", Time(line.create_time())},
          {"KIND", line.kind()},
          {"GROSS", FormatMoney(line.gross_amount(), line.currency())},
          {"FEE", FormatAmount(line.fee_amount(), line.currency())},
          {"NET", FormatAmount(line.net_amount(), line.currency())},
          {"PAYOUT", line.payout() + (line.payout_failed() ? " (failed)" : "")},
          {"PAYMENT", line.payment_id().empty() ? "(the account)" : line.payment_id()},
          {"FOR", line.refund_id() + line.dispute_id()},
          {"REFERENCE", line.reference()}};
}

Row RowFor(const pb::Discrepancy& found) {
  return {{"ID", found.id()},
          {"KIND", found.kind()},
          {"FOUND", Time(found.create_time())},
          {"PAYMENT", found.payment_id()},
          {"AT_PROCESSOR", FormatMoney(found.processor_amount(), found.currency())},
          {"EXPECTED", FormatAmount(found.expected_amount(), found.currency())},
          {"REFERENCE", found.processor_reference()},
          {"CLOSED", Time(found.close_time())},
          {"NOTE", found.note()},
          {"ACCOUNT", found.account()},
          {"USER", found.user()}};
}

Row RowFor(const pb::Account& account) {
  return {{"NAME", account.name()},
          {"PROCESSOR", account.processor()},
          {"MODE", account.live() ? "live" : "test"},
          {"FOR", account.shared() ? "all users" : "you"},
          {"PRIORITY", absl::StrCat(account.priority())},
          {"CURRENCIES", absl::StrJoin(account.currencies(), ",")},
          {"DISABLED", account.disabled() ? "yes" : ""}};
}

template <typename Report>
Row KeyRow(const Report& report) {
  return {{"STATE", Short(pb::KeyState_Name(report.state()))},
          {"RESOURCE", report.resource_id()},
          {"EXPIRES", Time(report.key_expire_time())}};
}

Row RowFor(const pb::OperatedAccount& operated) {
  Row row = RowFor(operated.account());
  std::erase_if(row, [](const auto& cell) { return cell.first == "FOR"; });
  row.insert(row.end(),
             {{"HEALTH", operated.health()}, {"USERS", absl::StrJoin(operated.users(), ",")}});
  return row;
}

Row RowFor(const pb::Operation& operation) {
  return {{"ID", operation.id()},
          {"KIND", operation.kind()},
          {"USER", operation.user()},
          {"PAYMENT", operation.payment_id()},
          {"AMOUNT", FormatMoney(operation.amount(), operation.currency())},
          {"ACCOUNT", operation.account()},
          {"CREATED", Time(operation.create_time())},
          {"TRIES", absl::StrCat(operation.tries())},
          {"LAST_ERROR", operation.last_error()}};
}

Row RowFor(const pb::Replica& replica) {
  return {{"ID", replica.id()},
          {"VERSION", replica.version()},
          {"SEEN", Time(replica.seen_time())},
          {"RUNNING", replica.running() ? "yes" : "no"}};
}

Row RowFor(const pb::Owner& owner) {
  return {{"USER", owner.user()}, {"PAYMENT", owner.payment_id()}};
}

Row RowFor(const pb::Caller& caller) {
  return {{"ACTOR", caller.actor()},
          {"LABEL", caller.actor_label()},
          {"USERS", absl::StrJoin(caller.users(), ",")},
          {"SCOPES", absl::StrJoin(caller.scopes(), ",")}};
}

Row RowFor(const pb::AuditEntry& entry) {
  return {{"TIME", Time(entry.create_time())},
          {"ACTION", entry.action()},
          {"RESOURCE", entry.resource_id()},
          {"USER", entry.user()},
          {"ACTOR", entry.actor()},
          {"LABEL", entry.actor_label()}};
}

Row RowFor(const pb::Payout& payout) {
  return {{"ID", payout.id()},
          {"TIME", Time(payout.create_time())},
          {"NET", FormatMoney(payout.net_amount(), payout.currency())},
          {"LINES", absl::StrCat(payout.line_count())},
          {"FAILED", payout.failed() ? "yes" : ""}};
}

Row RowFor(const pb::Activity::Day& day) {
  return {{"DATE", day.date()},
          {"CURRENCY", day.currency()},
          {"PAYMENTS", absl::StrCat(day.captured_count())},
          {"CAPTURED", FormatAmount(day.captured_amount(), day.currency())},
          {"REFUNDED", FormatAmount(day.refunded_amount(), day.currency())}};
}

// Empty if it is of none of those kinds.
template <typename... Kinds>
Row RowOfAny(const Message& message) {
  Row row;
  const auto take = [&](const auto* resource) {
    if (resource != nullptr) row = RowFor(*resource);
  };
  (take(DynamicCastMessage<Kinds>(&message)), ...);
  return row;
}

}  // namespace

std::string Time(const google::protobuf::Timestamp& time) {
  return time.seconds() == 0 ? "" : time_zone.Format(absl::FromUnixSeconds(time.seconds()));
}

std::string Short(const std::string& name) {
  return absl::StrReplaceAll(name, {{"PAYMENT_STATUS_", ""},
                                    {"REFUND_STATUS_", ""},
                                    {"DISPUTE_STATUS_", ""},
                                    {"ATTEMPT_STATUS_", ""},
                                    {"FAILURE_ADVICE_", ""},
                                    {"KEY_STATE_", ""},
                                    {"WEBHOOK_STATE_", ""}});
}

std::string TextOf(const pb::MethodSummary& method) {
  std::string text = method.brand().empty() ? method.type() : method.brand();
  if (!method.last4().empty()) absl::StrAppend(&text, " ", method.last4());
  if (method.expiry_year() > 0)
    absl::StrAppendFormat(&text, " %02d/%d", method.expiry_month(), method.expiry_year());
  return text;
}

Row RowOf(const Message& message) {
  if (const auto* p = DynamicCastMessage<pb::Payment>(&message)) {
    return {{"ID", p->id()},
            {"STATUS", NameOf(p->status())},
            {"AMOUNT", FormatMoney(p->amount(), p->currency())},
            {"CAPTURED", FormatAmount(p->captured_amount(), p->currency())},
            {"REFUNDED", FormatAmount(p->refunded_amount(), p->currency())},
            {"DISPUTED",
             p->disputed_amount() == 0 ? "" : FormatAmount(p->disputed_amount(), p->currency())},
            {"CREATED", Time(p->create_time())},
            {"FAILURE", p->failure_code()},
            {"REFERENCE", p->reference()},
            {"CUSTOMER", p->customer()},
            {"PAYER", p->payer()},
            {"SAVED", p->saved_method()},
            {"DESCRIPTION", p->description()},
            {"REDIRECT", p->next_action().redirect_url()}};
  }
  if (const auto* r = DynamicCastMessage<pb::Refund>(&message)) {
    return {{"ID", r->id()},
            {"STATUS", NameOf(r->status())},
            {"AMOUNT", FormatMoney(r->amount(), r->currency())},
            {"PAYMENT", r->payment_id()},
            {"CREATED", Time(r->create_time())},
            {"FAILURE", r->failure_code()},
            {"REFERENCE", r->reference()},
            {"EXTERNAL", r->external() ? "yes" : ""},
            {"ACTOR", r->actor()},
            {"REASON", r->reason()}};
  }
  if (const auto* d = DynamicCastMessage<pb::Dispute>(&message)) {
    return {{"ID", d->id()},
            {"STATUS", NameOf(d->status())},
            {"KIND", d->inquiry() ? "inquiry" : "chargeback"},
            {"AMOUNT", FormatMoney(d->amount(), d->currency())},
            {"WITHDRAWN", FormatAmount(d->withdrawn_amount(), d->currency())},
            {"PAYMENT", d->payment_id()},
            {"REASON", d->reason()},
            {"CREATED", Time(d->create_time())},
            {"EVIDENCE_DUE", Time(d->evidence_due_time())}};
  }
  if (const auto* order = DynamicCastMessage<pb::Order>(&message)) {
    return {{"ID", order->id()},
            {"QUANTITY", absl::StrCat(order->quantity())},
            {"CREATED", Time(order->create_time())},
            {"ITEM", order->item()}};
  }
  if (const auto* endpoint = DynamicCastMessage<pb::WebhookEndpoint>(&message)) {
    return {{"ID", endpoint->id()},
            {"STATE", Short(pb::WebhookState_Name(endpoint->state()))},
            {"DELIVERED", absl::StrCat(endpoint->delivered_sequence())},
            {"URL", endpoint->url()},
            {"TYPES", absl::StrJoin(endpoint->event_types(), ",")},
            {"ACTOR", endpoint->actor()},
            {"LAST_ERROR", endpoint->last_error()}};
  }
  if (const auto* report = DynamicCastMessage<pb::LookupKeyResponse>(&message))
    return KeyRow(*report);
  if (const auto* report = DynamicCastMessage<pb::VoidKeyResponse>(&message))
    return KeyRow(*report);
  return RowOfAny<pb::SavedMethod, pb::Event, pb::Summary::Total, pb::Settlement, pb::Account,
                  pb::Discrepancy, pb::OperatedAccount, pb::Operation, pb::Replica, pb::Owner,
                  pb::Caller, pb::AuditEntry, pb::Payout, pb::Activity::Day>(message);
}

}  // namespace oncepay::cli

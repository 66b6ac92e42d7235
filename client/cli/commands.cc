#include "cli/commands.h"

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "cli/import.h"
#include "cli/subcommand.h"
#include "cli/webhook_commands.h"

namespace oncepay::cli {
namespace {

void Set(absl::Time time, google::protobuf::Timestamp& timestamp) {
  timestamp.set_seconds(absl::ToUnixSeconds(time));
  timestamp.set_nanos(static_cast<int>(absl::ToTimespec(time).tv_nsec));
}

// Leaves the amount absent, which means all of it, if none was given.
template <typename Request>
absl::Status SetPartialAmount(const Client& client, Request& request) {
  if (given.amount.empty() && given.amount_minor.empty()) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const pb::Payment payment, client.GetPayment(given.id));
  ABSL_ASSIGN_OR_RETURN(const int64_t amount, given.MinorUnits(payment.currency()));
  request.set_amount(amount);
  return absl::OkStatus();
}

absl::StatusOr<pb::CreatePaymentResponse> CreatePayment(const Client& client) {
  if (given.amount.empty() && given.amount_minor.empty())
    return absl::InvalidArgumentError("give --amount and --currency, or --amount-minor");
  pb::CreatePaymentRequest request;
  ABSL_ASSIGN_OR_RETURN(const int64_t amount, given.MinorUnits(given.currency));
  request.set_amount(amount);
  request.set_currency(given.currency);
  request.set_description(given.description);
  request.set_reference(given.reference);
  request.set_payment_method(given.payment_method);
  request.set_customer(given.customer);
  request.set_return_url(given.return_url);
  request.set_off_session(given.off_session);
  if (given.manual_capture) request.set_capture_method(pb::CAPTURE_METHOD_MANUAL);
  for (const std::string& entry : given.metadata) {
    const size_t sign = entry.find('=');
    if (sign == std::string::npos)
      return absl::InvalidArgumentError("--metadata must be NAME=VALUE");
    (*request.mutable_metadata())[entry.substr(0, sign)] = entry.substr(sign + 1);
  }
  return client.CreatePayment(request, given.idempotency());
}

absl::StatusOr<pb::ConfirmPaymentResponse> ConfirmPayment(const Client& client) {
  pb::ConfirmPaymentRequest request;
  request.set_id(given.id);
  request.set_payment_method(given.payment_method);
  request.set_customer(given.customer);
  request.set_return_url(given.return_url);
  request.set_off_session(given.off_session);
  return client.ConfirmPayment(request, given.idempotency());
}

absl::StatusOr<pb::CapturePaymentResponse> CapturePayment(const Client& client) {
  pb::CapturePaymentRequest request;
  request.set_id(given.id);
  ABSL_RETURN_IF_ERROR(SetPartialAmount(client, request));
  return client.CapturePayment(request, given.idempotency());
}

absl::StatusOr<pb::CancelPaymentResponse> CancelPayment(const Client& client) {
  pb::CancelPaymentRequest request;
  request.set_id(given.id);
  return client.CancelPayment(request, given.idempotency());
}

absl::Status GetPayment(const Client& client, bool json) {
  ABSL_ASSIGN_OR_RETURN(const pb::Payment payment, client.GetPayment(given.id));
  json ? Print(payment, json) : PrintInFull(payment);
  return absl::OkStatus();
}

template <typename Status>
absl::Status Expect(std::string_view resource, Status status, Status wanted) {
  if (NameOf(status) == "PROCESSING")
    return absl::DeadlineExceededError("Gave up: the processor has not answered yet.");
  if (wanted == Status{} || wanted == status) return absl::OkStatus();
  // Not an end, so it must not look like a decline.
  const auto code = NameOf(status) == "REQUIRES_ACTION" ? absl::StatusCode::kDeadlineExceeded
                                                        : absl::StatusCode::kFailedPrecondition;
  return {code,
          absl::StrCat("The ", resource, " is ", NameOf(status), ", not ", NameOf(wanted), ".")};
}

absl::Status WaitPayment(const Client& client, bool json) {
  ABSL_ASSIGN_OR_RETURN(const pb::Payment payment, given.past_action
                                                       ? client.WaitPaymentPastAction(given.id)
                                                       : client.WaitPayment(given.id));
  Print(payment, json);
  if (given.past_action && payment.has_next_action())
    return absl::DeadlineExceededError("Gave up: the payer has not authenticated yet.");
  return Expect("payment", payment.status(), given.status);
}

absl::Status WaitRefund(const Client& client, bool json) {
  ABSL_ASSIGN_OR_RETURN(const pb::Refund refund, client.WaitRefund(given.id));
  Print(refund, json);
  return Expect("refund", refund.status(), given.refund_status);
}

absl::StatusOr<pb::ListDisputesResponse> ListDisputes(const Client& client) {
  pb::ListDisputesRequest request;
  request.set_payment_id(given.id);
  request.set_status(given.dispute_status);
  request.set_page_size(given.page_size);
  request.set_page_token(given.page_token);
  return client.ListDisputes(request);
}

absl::StatusOr<pb::ListPaymentsResponse> ListPayments(const Client& client) {
  pb::ListPaymentsRequest request;
  request.set_page_size(given.page_size);
  request.set_page_token(given.page_token);
  request.set_status(given.status);
  request.set_reference(given.reference);
  request.set_include_total_size(given.total);
  if (given.since) Set(*given.since, *request.mutable_start_time());
  if (given.until) Set(*given.until, *request.mutable_end_time());
  return client.ListPayments(request);
}

absl::StatusOr<pb::CreateRefundResponse> CreateRefund(const Client& client) {
  pb::CreateRefundRequest request;
  request.set_payment_id(given.id);
  request.set_reference(given.reference);
  ABSL_RETURN_IF_ERROR(SetPartialAmount(client, request));
  return client.CreateRefund(request, given.idempotency());
}

absl::StatusOr<pb::ListRefundsResponse> ListRefunds(const Client& client) {
  pb::ListRefundsRequest request;
  request.set_payment_id(given.id);
  request.set_page_size(given.page_size);
  request.set_page_token(given.page_token);
  return client.ListRefunds(request);
}

absl::StatusOr<pb::CreateOrderResponse> CreateOrder(const Client& client) {
  pb::CreateOrderRequest request;
  request.set_item(given.item);
  request.set_quantity(given.quantity);
  return client.CreateOrder(request, given.idempotency());
}

template <typename Request>
Request KeyRequest() {
  Request request;
  request.set_method(given.method);
  request.set_key(given.key);
  if (given.first_sent) Set(*given.first_sent, *request.mutable_first_sent_time());
  return request;
}

absl::StatusOr<pb::ListEventsResponse> ListEvents(const Client& client) {
  pb::ListEventsRequest request;
  request.set_after_sequence(given.after);
  request.set_page_size(given.page_size);
  return client.ListEvents(request);
}

}  // namespace

Commands AddCommands(CLI::App& app) {
  CommandList list(app);

  list.BeginGroup("payments", "Create, read and change payments");
  list.Add("create", "Create a payment", CreatePayment)
      .Keyed()
      .Amount()
      .Option("--currency", given.currency, "Such as USD")
      .Option("--description", given.description, "")
      .Option("--metadata", given.metadata, "NAME=VALUE; may repeat")
      .Reference()
      .Payer()
      .Option("--manual-capture", given.manual_capture, "Only hold the amount");
  list.AddRaw("get", "Show a payment", GetPayment).Id();
  list.AddRaw("wait", "Show a payment once the processor has answered", WaitPayment)
      .Id()
      .Option("--past-action", given.past_action, "Also wait for the payer to authenticate")
      .Status("--for", given.status,
              "Exit with 1 unless it then has this status, such as succeeded");
  list.Add("list", "List payments, newest first", ListPayments)
      .Paged()
      .Status("--status", given.status, "Such as succeeded")
      .Reference()
      .Time("--since", given.since, "Created at or after")
      .Time("--until", given.until, "Created before")
      .Option("--total", given.total, "Count all that match");
  list.Add("confirm", "Charge a pending payment", ConfirmPayment).Id().Keyed().Payer();
  list.Add("capture", "Take all or part of an authorized payment", CapturePayment)
      .Id()
      .Keyed()
      .Amount();
  list.Add("cancel", "Cancel a payment that has not been captured", CancelPayment).Id().Keyed();

  list.BeginGroup("refunds", "Create and read refunds");
  list.Add("create", "Refund all or part of a payment", CreateRefund)
      .Id("payment-id")
      .Keyed()
      .Amount()
      .Reference();
  list.Add("get", "Show a refund", [](const Client& client) { return client.GetRefund(given.id); })
      .Id();
  list.AddRaw("wait", "Show a refund once the processor has answered", WaitRefund)
      .Id()
      .Status("--for", given.refund_status, "Exit with 1 unless it then has this status");
  list.Add("list", "List a payment's refunds", ListRefunds).Id("payment-id").Paged();

  list.BeginGroup("disputes", "Read disputes");
  list.Add("get", "Show a dispute",
           [](const Client& client) { return client.GetDispute(given.id); })
      .Id();
  list.Add("list", "List disputes, newest first", ListDisputes)
      .Option("payment-id", given.id, "Only this payment's")
      .Status("--status", given.dispute_status, "Such as open")
      .Paged();

  list.BeginGroup("orders", "Create and read orders");
  list.Add("create", "Create an order", CreateOrder)
      .Keyed()
      .Option("--item", given.item, "", /*required=*/true)
      .Option("--quantity", given.quantity, "1 if absent");
  list.Add("get", "Show an order", [](const Client& client) { return client.GetOrder(given.id); })
      .Id();

  list.BeginGroup("keys", "Find out what became of an idempotency key");
  for (Subcommand command :
       {list.Add("lookup", "Show a key's state",
                 [](const Client& client) {
                   return client.LookupKey(KeyRequest<pb::LookupKeyRequest>());
                 }),
        list.Add("void", "Make a key unusable, unless it has been used", [](const Client& client) {
          return client.VoidKey(KeyRequest<pb::VoidKeyRequest>());
        })}) {
    command.Option("method", given.method, "Such as CreatePayment", /*required=*/true)
        .Option("key", given.key, "", /*required=*/true)
        .FirstSent();
  }

  list.BeginGroup("events", "Read the feed of changes");
  list.Add("list", "List events, oldest first", ListEvents)
      .Option("--after", given.after, "The last sequence already seen")
      .Option("--page-size", given.page_size, "Up to 1000");
  list.AddRaw("watch", "Print events as they happen",
              [](const Client& client, bool json) {
                return client.WatchEvents(given.after, [json](const pb::Event& event) {
                  PrintEvent(event, json);
                  return --given.count != 0;
                });
              })
      .Option("--after", given.after, "The last sequence already seen")
      .Option("--count", given.count, "Stop after this many");

  AddWebhookCommands(list);

  list.EndGroup();
  list.AddRaw("import", "Create the payments in a CSV file; safe to run again",
              [](const Client& client, bool json) {
                return Import(client, {given.id, given.currency, given.results, given.wait,
                                       given.dry_run, json, given.off_session});
              })
      .Id("file")
      .Option("--currency", given.currency, "For rows that name none")
      .Option("--off-session", given.off_session, "The payers are absent, as for renewals")
      .Option("--wait", given.wait, "Wait for the processor, and count the outcomes")
      .Option("--results", given.results, "Write each row's result to this CSV file")
      .Option("--dry-run", given.dry_run, "Read the file and show its totals, but send nothing");
  return list.commands();
}

}  // namespace oncepay::cli

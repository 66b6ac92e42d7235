#include "cli/commands.h"

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "cli/export.h"
#include "cli/import.h"
#include "cli/lists.h"
#include "cli/operator_commands.h"
#include "cli/redact.h"
#include "cli/report_commands.h"
#include "cli/webhook_commands.h"

namespace oncepay::cli {
namespace {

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
  pb::CreatePaymentRequest request;
  if (!given.amount.empty() || !given.amount_minor.empty()) {
    ABSL_ASSIGN_OR_RETURN(const int64_t amount, given.MinorUnits(given.currency));
    request.set_amount(amount);
  } else if (!given.verify_only) {
    return absl::InvalidArgumentError("give --currency, and --amount or --amount-minor");
  }
  request.set_verify_only(given.verify_only);
  request.set_currency(given.currency);
  request.set_description(given.description);
  request.set_reference(given.reference);
  ABSL_RETURN_IF_ERROR(given.AddPayerTo(request));
  if (given.manual_capture) request.set_capture_method(pb::CAPTURE_METHOD_MANUAL);
  ABSL_RETURN_IF_ERROR(given.AddMetadataTo(*request.mutable_metadata()));
  auto response = client.CreatePayment(request, given.idempotency());
  if (const std::string why = WhyNobodyIsCharged(request); response.ok() && !why.empty())
    std::cerr << "oncepay: " << why << '\n';
  return response;
}

absl::StatusOr<pb::ConfirmPaymentResponse> ConfirmPayment(const Client& client) {
  pb::ConfirmPaymentRequest request;
  request.set_id(given.id);
  ABSL_RETURN_IF_ERROR(given.AddPayerTo(request));
  return client.ConfirmPayment(request, given.idempotency());
}

absl::StatusOr<pb::CapturePaymentResponse> CapturePayment(const Client& client) {
  pb::CapturePaymentRequest request;
  request.set_id(given.id);
  ABSL_RETURN_IF_ERROR(SetPartialAmount(client, request));
  return client.CapturePayment(request, given.idempotency());
}

template <auto get>
absl::Status ShowInFull(const Client& client, bool json) {
  ABSL_ASSIGN_OR_RETURN(const auto resource, (client.*get)(given.id));
  json ? Print(resource, json) : PrintInFull(resource);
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

absl::StatusOr<pb::CreateRefundResponse> CreateRefund(const Client& client) {
  pb::CreateRefundRequest request;
  request.set_payment_id(given.id);
  request.set_reference(given.reference);
  request.set_reason(given.reason);
  ABSL_RETURN_IF_ERROR(given.AddMetadataTo(*request.mutable_metadata()));
  ABSL_RETURN_IF_ERROR(SetPartialAmount(client, request));
  return client.CreateRefund(request, given.idempotency());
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

}  // namespace

Commands AddCommands(CLI::App& app) {
  CommandList list(app);

  list.BeginGroup("payments", "Create, read and change payments");
  list.Add("create", "Create a payment", CreatePayment)
      .Keyed()
      .Amount()
      .Option("--currency", given.currency, "Such as USD")
      .Option("--description", given.description, "")
      .Metadata()
      .Reference()
      .Payer()
      .Option("--verify-only", given.verify_only, "Save the card, and charge nothing")
      .Option("--manual-capture", given.manual_capture, "Only hold the amount");
  list.AddRaw("get", "Show a payment", ShowInFull<&Client::GetPayment>).Id();
  list.AddRaw("wait", "Show a payment once the processor has answered", WaitPayment)
      .Id()
      .Option("--past-action", given.past_action,
              "Also wait for the payer to pay or to authenticate")
      .Status("--for", given.status,
              "Exit with 1 unless it then has this status, such as succeeded");
  AddPaymentFilters(list.AddRaw("list", "List payments, newest first",
                                Listing(&Client::ListPayments, PaymentsWanted))
                        .Paged()
                        .Option("--total", given.total, "Count all that match"));
  list.AddRaw(
          "history", "List a payment's events, with those of its refunds and disputes",
          [](const Client& client, bool json) { return PrintEvents(client, json, /*all=*/true); })
      .Id();
  list.Add("confirm", "Charge a pending payment", ConfirmPayment).Id().Keyed().Payer();
  list.Add("capture", "Take all or part of an authorized payment", CapturePayment)
      .Id()
      .Keyed()
      .Amount();
  list.Add("cancel", "Cancel a payment or a charge under way, or release a hold",
           ById(&Client::CancelPayment))
      .Id()
      .Keyed();
  AddPaymentFilters(
      list.AddRaw("redact", "Erase, for good, what payments say about their payer", Redact)
          .Option("id", given.id, "One payment; or else all that the filters select")
          .Keyed());

  list.BeginGroup("methods", "Read and delete saved methods");
  list.Add("get", "Show a saved method",
           [](const Client& client) { return client.GetSavedMethod(given.id); })
      .Id();
  list.AddRaw("list", "List saved methods, newest first",
              Listing(&Client::ListSavedMethods, MethodsWanted))
      .Option("--payer", given.payer, "Only this payer's")
      .Paged();
  list.Add("delete", "Delete a saved method, at its processor too",
           ById(&Client::DeleteSavedMethod))
      .Id()
      .Keyed();

  list.BeginGroup("refunds", "Create and read refunds");
  list.Add("create", "Refund all or part of a payment", CreateRefund)
      .Id("payment-id")
      .Keyed()
      .Amount()
      .Reference()
      .Option("--reason", given.reason, "Why, in your own words")
      .Metadata();
  list.AddRaw("get", "Show a refund", ShowInFull<&Client::GetRefund>).Id();
  list.AddRaw("wait", "Show a refund once the processor has answered", WaitRefund)
      .Id()
      .Status("--for", given.refund_status, "Exit with 1 unless it then has this status");
  AddRefundFilters(list.AddRaw("list", "List refunds, newest first",
                               Listing(&Client::ListRefunds, RefundsWanted))
                       .Paged());

  list.BeginGroup("disputes", "Read disputes");
  list.Add("get", "Show a dispute",
           [](const Client& client) { return client.GetDispute(given.id); })
      .Id();
  AddDisputeFilters(list.AddRaw("list", "List disputes, newest first",
                                Listing(&Client::ListDisputes, DisputesWanted))
                        .Paged());

  list.BeginGroup("accounts", "See the accounts at processors");
  list.AddRaw("list", "List those that you may use, in the order in which they are chosen",
              Listing(&Client::ListAccounts,
                      [] { return absl::StatusOr<pb::ListAccountsRequest>(std::in_place); }))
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
  list.AddRaw("list", "List events, oldest first",
              [](const Client& client, bool json) { return PrintEvents(client, json, given.all); })
      .Option("--all", given.all, "Every page")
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
  AddReportCommands(list);
  AddExportCommands(list);
  AddOperatorCommands(list);

  list.EndGroup();
  list.Add("whoami", "Show whose credential this is, and what it may do",
           [](const Client& client) { return client.GetCaller(); });
  list.AddRaw("import", "Create the payments in a CSV file; safe to run again",
              [](const Client& client, bool json) {
                return Import(client, {given.id, given.currency, given.results, given.wait,
                                       given.dry_run, json, given.off_session, given.account});
              })
      .Id("file")
      .Option("--currency", given.currency, "For rows that name none")
      .Option("--off-session", given.off_session, "The payers are absent, as for renewals")
      .Option("--account", given.account, "The account to charge at")
      .Option("--wait", given.wait, "Wait for the processor, and count the outcomes")
      .Option("--results", given.results, "Write each row's result to this CSV file")
      .Option("--dry-run", given.dry_run, "Read the file and show its totals, but send nothing");
  return list.commands();
}

}  // namespace oncepay::cli

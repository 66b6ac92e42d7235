#include "cli/lists.h"

namespace oncepay::cli {
namespace {

absl::StatusOr<int64_t> BoundOf(const std::string& amount, const std::string& currency) {
  if (amount.empty()) return 0;
  if (currency.empty())
    return absl::InvalidArgumentError(
        "--min-amount and --max-amount need --currency, which gives their decimals");
  return ParseAmount(amount, currency);
}

}  // namespace

void AddPaymentFilters(Subcommand command) {
  command.Status("--status", given.status, "Such as succeeded")
      .Reference()
      .Option("--payer", given.payer, "Your own id for the person")
      .Option("--customer", given.customer, "The processor's token for the payer")
      .Option("--processor-reference", given.processor_reference, "The processor's id for it")
      .Metadata()
      .Option("--currency", given.currency, "Such as USD")
      .Option("--min-amount", given.min_amount, "In that currency's own decimals, such as 10.50")
      .Option("--max-amount", given.max_amount, "Likewise")
      .AtAccount()
      .Range();
}

absl::StatusOr<pb::ListPaymentsRequest> PaymentsWanted() {
  ABSL_ASSIGN_OR_RETURN(auto request, InRange<pb::ListPaymentsRequest>());
  request.set_status(given.status);
  request.set_reference(given.reference);
  request.set_customer(given.customer);
  request.set_payer(given.payer);
  request.set_processor_reference(given.processor_reference);
  ABSL_RETURN_IF_ERROR(given.AddMetadataTo(*request.mutable_metadata()));
  request.set_currency(absl::AsciiStrToUpper(absl::StripAsciiWhitespace(given.currency)));
  ABSL_ASSIGN_OR_RETURN(const int64_t least, BoundOf(given.min_amount, request.currency()));
  ABSL_ASSIGN_OR_RETURN(const int64_t most, BoundOf(given.max_amount, request.currency()));
  if (most == 0 && !given.max_amount.empty())
    return absl::InvalidArgumentError("--max-amount must be more than zero");
  request.set_min_amount(least);
  request.set_max_amount(most);
  request.set_include_total_size(given.total);
  return request;
}

void AddRefundFilters(Subcommand command) {
  command.Option("payment-id", given.id, "Only this payment's")
      .Status("--status", given.refund_status, "Such as failed")
      .AtAccount()
      .Range();
}

absl::StatusOr<pb::ListRefundsRequest> RefundsWanted() {
  ABSL_ASSIGN_OR_RETURN(auto request, InRange<pb::ListRefundsRequest>());
  request.set_payment_id(given.id);
  request.set_status(given.refund_status);
  return request;
}

void AddDisputeFilters(Subcommand command) {
  command.Option("payment-id", given.id, "Only this payment's")
      .Status("--status", given.dispute_status, "Such as open")
      .AtAccount()
      .Range();
}

absl::StatusOr<pb::ListDisputesRequest> DisputesWanted() {
  ABSL_ASSIGN_OR_RETURN(auto request, InRange<pb::ListDisputesRequest>());
  request.set_payment_id(given.id);
  request.set_status(given.dispute_status);
  return request;
}

absl::StatusOr<pb::ListSavedMethodsRequest> MethodsWanted() {
  pb::ListSavedMethodsRequest request;
  request.set_payer(given.payer);
  return request;
}

void AddSettlementFilters(Subcommand command) {
  command.Option("--payment", given.id, "Only this payment's")
      .Option("--payout", given.payout, "The processor's id for a payout")
      .AtAccount()
      .Range();
}

absl::StatusOr<pb::ListSettlementsRequest> SettlementsWanted() {
  ABSL_ASSIGN_OR_RETURN(auto request, InRange<pb::ListSettlementsRequest>());
  request.set_payout(given.payout);
  request.set_payment_id(given.id);
  return request;
}

absl::Status CheckOutput() {
  if (std::cout.flush()) return absl::OkStatus();
  return absl::DataLossError(absl::ErrnoToStatus(errno, "cannot write the output").message());
}

absl::Status PrintEvents(const Client& client, bool json, bool all) {
  pb::ListEventsRequest request;
  request.set_after_sequence(given.after);
  request.set_page_size(all && given.page_size == 0 ? kLargestPage : given.page_size);
  request.set_payment_id(given.id);
  ABSL_ASSIGN_OR_RETURN(pb::ListEventsResponse page, client.ListEvents(request));
  if (!all) {
    Print(page, json);
    return absl::OkStatus();
  }
  if (!given.id.empty() && page.first_sequence() > 1)
    std::cerr << "Events before number " << page.first_sequence() << " are no longer kept.\n";
  ListPrinter printer(json);
  // The end as it was at first, since a busy feed has no other.
  for (const int64_t end = page.last_sequence();;) {
    pb::ListEventsResponse next;
    if (!page.events().empty() && page.events().rbegin()->sequence() < end) {
      request.set_after_sequence(page.events().rbegin()->sequence());
      ABSL_ASSIGN_OR_RETURN(next, client.ListEvents(request));
    }
    printer.Add(page, next.events().empty());
    if (next.events().empty() || !std::cout) return CheckOutput();
    page = std::move(next);
  }
}

}  // namespace oncepay::cli

#include "cli/redact.h"

#include "cli/lists.h"

namespace oncepay::cli {
namespace {

absl::StatusOr<pb::RedactPaymentResponse> RedactOne(const Client& client, const std::string& id) {
  pb::RedactPaymentRequest request;
  request.set_id(id);
  return client.RedactPayment(request, given.idempotency());
}

absl::Status RedactCustomer(const Client& client, bool json) {
  pb::ListPaymentsRequest request;
  request.set_customer(given.customer);
  int64_t redacted = 0;
  int64_t left = 0;
  const absl::Status status = ForEachPage(
      client, &Client::ListPayments, request,
      [&](const pb::ListPaymentsResponse& page) -> absl::Status {
        for (const pb::Payment& payment : page.payments()) {
          // A server that does not know the filter would list everybody's.
          if (payment.customer() != absl::StripAsciiWhitespace(given.customer))
            return absl::FailedPreconditionError("The server is too old to search by customer.");
          absl::Status own = RedactOne(client, payment.id()).status();
          // Without its key: a rerun finds what is left by itself.
          if (!own.ok() && UnknownOutcome(own)) return {own.code(), own.message()};
          if (!own.ok() && ErrorReason(own) != "PAYMENT_HAS_OPEN_WORK") return own;
          ++(own.ok() ? redacted : left);
          if (!own.ok()) std::cerr << payment.id() << ": " << ForTerminal(own.message()) << '\n';
        }
        return absl::OkStatus();
      });
  std::cout << (json ? absl::StrCat("{\"redacted\":", redacted, ",\"left\":", left, "}\n")
                     : absl::StrCat(redacted, " redacted, ", left, " left\n"));
  ABSL_RETURN_IF_ERROR(status);
  if (left > 0) return absl::AbortedError("Some payments have open work. Run this again later.");
  if (redacted == 0) std::cerr << "No payment has that customer, or has it any longer.\n";
  return absl::OkStatus();
}

}  // namespace

absl::Status Redact(const Client& client, bool json) {
  if (given.id.empty() == given.customer.empty())
    return absl::InvalidArgumentError("give either a payment's id or --customer");
  if (given.id.empty()) {
    if (given.key.empty()) return RedactCustomer(client, json);
    return absl::InvalidArgumentError(
        "--key is for one payment; with --customer, a rerun is safe without it");
  }
  ABSL_ASSIGN_OR_RETURN(const pb::RedactPaymentResponse response, RedactOne(client, given.id));
  Print(response, json);
  return absl::OkStatus();
}

}  // namespace oncepay::cli

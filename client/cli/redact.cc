#include "cli/redact.h"

#include "cli/lists.h"

namespace oncepay::cli {
namespace {

// Without its key: a rerun finds what is left by itself.
absl::Status ForRerun(const absl::Status& status) {
  return UnknownOutcome(status) ? absl::Status(status.code(), status.message()) : status;
}

// A server that does not know a filter would list everybody's.
bool IsSelected(const pb::Payment& payment) {
  const auto fits = [](const std::string& filter, const std::string& held) {
    return filter.empty() || absl::StripAsciiWhitespace(filter) == held;
  };
  return fits(given.customer, payment.customer()) && fits(given.payer, payment.payer());
}

struct Erased {
  int64_t redacted = 0;
  int64_t left = 0;
  int64_t methods = 0;
};

absl::Status RedactSelected(const Client& client, const pb::ListPaymentsRequest& filters,
                            Erased& erased) {
  return ForEachPage(
      client, &Client::ListPayments, filters,
      [&](const pb::ListPaymentsResponse& page) -> absl::Status {
        for (const pb::Payment& payment : page.payments()) {
          if (!IsSelected(payment))
            return absl::FailedPreconditionError("The server is too old for that filter.");
          pb::RedactPaymentRequest request;
          request.set_id(payment.id());
          const absl::Status own = client.RedactPayment(request).status();
          if (!own.ok() && ErrorReason(own) != "PAYMENT_HAS_OPEN_WORK") return ForRerun(own);
          ++(own.ok() ? erased.redacted : erased.left);
          if (!own.ok()) std::cerr << payment.id() << ": " << ForTerminal(own.message()) << '\n';
        }
        return absl::OkStatus();
      });
}

absl::Status DeleteMethods(const Client& client, Erased& erased) {
  return ForEachPage(client, &Client::ListSavedMethods, MethodsWanted().value(),
                     [&](const pb::ListSavedMethodsResponse& page) -> absl::Status {
                       for (const pb::SavedMethod& method : page.saved_methods()) {
                         pb::DeleteSavedMethodRequest request;
                         request.set_id(method.id());
                         const absl::Status own = client.DeleteSavedMethod(request).status();
                         if (!own.ok() && !absl::IsNotFound(own)) return ForRerun(own);
                         ++erased.methods;
                       }
                       return absl::OkStatus();
                     });
}

absl::Status RedactAll(const Client& client, const pb::ListPaymentsRequest& filters, bool json) {
  Erased erased;
  // The methods come last, since a payment that had yet to be redacted could still save one.
  absl::Status status = RedactSelected(client, filters, erased);
  pb::ListPaymentsRequest others = filters;
  others.clear_payer();
  const bool is_whole_payer = others.ByteSizeLong() == 0;
  if (status.ok() && is_whole_payer) status = DeleteMethods(client, erased);
  std::string counts =
      json ? absl::StrCat("{\"redacted\":", erased.redacted, ",\"left\":", erased.left)
           : absl::StrCat(erased.redacted, " redacted, ", erased.left, " left");
  if (is_whole_payer)
    absl::StrAppend(&counts,
                    json ? ",\"deleted_methods\":" : ", saved methods deleted: ", erased.methods);
  std::cout << counts << (json ? "}\n" : "\n");
  ABSL_RETURN_IF_ERROR(status);
  if (erased.left > 0)
    return absl::AbortedError("Some payments have open work. Run this again later.");
  if (erased.redacted == 0) std::cerr << "No payment matches, or matches any longer.\n";
  return absl::OkStatus();
}

}  // namespace

absl::Status Redact(const Client& client, bool json) {
  ABSL_ASSIGN_OR_RETURN(const pb::ListPaymentsRequest filters, PaymentsWanted());
  if (given.id.empty() == (filters.ByteSizeLong() == 0))
    return absl::InvalidArgumentError(
        "give either a payment's id, or a filter such as --payer or --customer");
  if (given.id.empty()) {
    if (given.key.empty()) return RedactAll(client, filters, json);
    return absl::InvalidArgumentError(
        "--key is for one payment; with a filter, a rerun is safe without it");
  }
  ABSL_ASSIGN_OR_RETURN(const pb::RedactPaymentResponse response,
                        ById (&Client::RedactPayment)(client));
  Print(response, json);
  return absl::OkStatus();
}

}  // namespace oncepay::cli

#include "cli/earlier_payments.h"

#include "absl/strings/str_cat.h"
#include "cli/lists.h"
#include "cli/spreadsheet.h"

namespace oncepay::cli {
namespace {

bool HoldsItsReference(const pb::Payment& payment) {
  return payment.status() != pb::PAYMENT_STATUS_FAILED &&
         payment.status() != pb::PAYMENT_STATUS_CANCELED;
}

}  // namespace

absl::Status EarlierPayments::DoubtRespeltNumbers(std::vector<PaymentRow>& rows) {
  pb::ListPaymentsRequest request;
  for (const PaymentRow& row : rows) {
    const auto* item = std::get_if<Item>(&row.content);
    if (item == nullptr) continue;
    for (const std::string& identifier : {row.key, item->request().reference()}) {
      const std::string number(WithoutLeadingZeros(identifier));
      if (IsWholeNumber(number) && by_number_.try_emplace(number).second)
        request.add_reference_numbers(number);
    }
  }
  if (by_number_.empty()) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(ForEachPage(
      client_, &Client::ListPayments, request, [&](const pb::ListPaymentsResponse& page) {
        for (const pb::Payment& payment : page.payments()) {
          const auto payments = by_number_.find(WithoutLeadingZeros(payment.reference()));
          // A server that does not know the filter would list every payment, for every batch.
          if (payments == by_number_.end())
            return absl::FailedPreconditionError("Upgrade the server to import keys of digits.");
          if (HoldsItsReference(payment)) payments->second.push_back(payment);
        }
        return absl::OkStatus();
      }));
  for (PaymentRow& row : rows) {
    const auto* item = std::get_if<Item>(&row.content);
    if (item == nullptr) continue;
    row.doubt.Update(Doubt("key", row.key));
    row.doubt.Update(Doubt("reference", item->request().reference()));
  }
  return absl::OkStatus();
}

absl::Status EarlierPayments::Doubt(std::string_view name, const std::string& identifier) const {
  const auto payments = by_number_.find(WithoutLeadingZeros(identifier));
  if (payments == by_number_.end()) return absl::OkStatus();
  for (const pb::Payment& payment : payments->second) {
    if (payment.reference() == identifier) continue;
    return absl::AlreadyExistsError(absl::StrCat(
        "the ", name, " ", identifier, " differs only by leading zeros from ", payment.reference(),
        ", the reference of ", payment.id(),
        "; if that is this row's payment, restore the row or remove it, and if not, put a word "
        "such as inv- in front"));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<pb::Payment>> EarlierPayments::HolderOf(
    const std::string& reference) const {
  std::optional<pb::Payment> holder;
  const auto look_among = [&](const auto& payments) {
    for (const pb::Payment& payment : payments) {
      if (payment.reference() == reference && HoldsItsReference(payment)) holder = payment;
    }
  };
  if (const auto known = by_number_.find(WithoutLeadingZeros(reference));
      known != by_number_.end()) {
    look_among(known->second);
    return holder;
  }
  pb::ListPaymentsRequest request;
  request.set_reference(reference);
  ABSL_RETURN_IF_ERROR(ForEachPage(client_, &Client::ListPayments, request,
                                   [&](const pb::ListPaymentsResponse& page) {
                                     look_among(page.payments());
                                     return absl::OkStatus();
                                   }));
  return holder;
}

}  // namespace oncepay::cli

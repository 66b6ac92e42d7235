// Holds what we say of a payment against the money that the processor has booked. It is pure.
#pragma once

#include <string>
#include <vector>

#include "domain/observe.h"
#include "payments/v1/report_service.pb.h"

namespace oncepay {

// One line of the processor's statement.
struct StatementLine {
  // With none of our ids.
  pb::Settlement shown;
  // The processor's id for the payment, if it names one.
  std::string payment_reference;
  // The gross amount in the payment's currency.
  int64_t moved = 0;
  // It is of a sort that needs no payment, such as a fee or a reserve.
  bool is_routine = false;
};

// Lines of these kinds move none of a payment's own money.
inline constexpr std::string_view kPayout = "payout";
inline constexpr std::string_view kPayoutFailure = "payout_failure";
inline constexpr std::string_view kFee = "fee";
inline constexpr std::string_view kReserve = "reserve";
inline constexpr std::string_view kTransfer = "transfer";

inline constexpr std::string_view kUnknownMoney = "unknown_money";
inline constexpr std::string_view kMissingMoney = "missing_money";

// What a dispute has taken and not given back: by its lines, or by its status until it has some.
int64_t WithdrawnBy(const pb::Dispute& dispute, const std::vector<StatementLine>& lines);

// Such lines can add up to nothing, so that Compare finds no fault with them.
bool NamesUnknownDispute(const PaymentRecords& records, const std::vector<StatementLine>& lines);

// `lines` are all of the payment's. What is still processing may or may not be booked.
std::vector<Discrepancy> Compare(const PaymentRecords& records,
                                 const std::vector<StatementLine>& lines);

}  // namespace oncepay

#include "domain/compare.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/numeric/int128.h"

namespace oncepay {
namespace {

// The charge, a refund or a dispute, by both records.
struct Balance {
  int64_t expected = 0;
  // While it is processing, anything between nothing and this will do.
  int64_t under_way = 0;
  absl::Time changed = absl::InfiniteFuture();
  absl::int128 booked = 0;
  std::optional<absl::Time> last_booked;
};

bool IsAside(const StatementLine& line) {
  const std::string& kind = line.shown.kind();
  return kind == kFee || kind == kReserve || kind == kTransfer;
}

// In the dispute's currency. Nothing if none of the lines is its own.
std::optional<int64_t> TakenBy(const pb::Dispute& dispute,
                               const std::vector<StatementLine>& lines) {
  absl::int128 out = 0;
  absl::int128 net = 0;
  bool is_converted = false;
  for (const StatementLine& line : lines) {
    const pb::Settlement& shown = line.shown;
    if (IsAside(line) || shown.processor_reference() != dispute.processor_reference()) continue;
    out -= std::min<int64_t>(shown.gross_amount(), 0);
    net -= shown.gross_amount();
    is_converted |= shown.currency() != dispute.currency();
  }
  if (out == 0) return std::nullopt;
  if (!is_converted)
    return static_cast<int64_t>(std::clamp<absl::int128>(net, INT64_MIN, INT64_MAX));
  // Each line has its own day's rate, so only the share that is still out means anything.
  constexpr double kDrift = 0.1;
  const double share = static_cast<double>(net) / static_cast<double>(out);
  if (share > 1 - kDrift) return dispute.amount();
  return share < kDrift ? 0 : std::llround(share * static_cast<double>(dispute.amount()));
}

// A refund has failed or a chargeback has been won, and the money has not come back.
bool LacksReversal(const Balance& balance) {
  return balance.expected == 0 && balance.under_way == 0 && balance.booked < 0 &&
         balance.changed != absl::InfiniteFuture();
}

absl::Time TimeOf(const Balance& balance) {
  if (!balance.last_booked) return balance.changed;
  return LacksReversal(balance) ? std::max(balance.changed, *balance.last_booked)
                                : *balance.last_booked;
}

std::string_view KindOf(const Balance& balance) {
  if (LacksReversal(balance)) return kMissingMoney;
  if (balance.expected == 0 && balance.under_way == 0) return kUnknownMoney;
  return balance.booked == 0 ? kMissingMoney : "different_amount";
}

}  // namespace

int64_t WithdrawnBy(const pb::Dispute& dispute, const std::vector<StatementLine>& lines) {
  // If the money of one that is won does not come back, Compare reports that.
  if (dispute.status() == pb::DISPUTE_STATUS_WON) return 0;
  return std::max<int64_t>(
      0, TakenBy(dispute, lines).value_or(HoldsMoney(dispute) ? dispute.amount() : 0));
}

bool NamesUnknownDispute(const PaymentRecords& records, const std::vector<StatementLine>& lines) {
  return std::ranges::any_of(lines, [&](const StatementLine& line) {
    return line.shown.kind() == "dispute" &&
           std::ranges::count(records.disputes, line.shown.processor_reference(),
                              &pb::Dispute::processor_reference) == 0;
  });
}

std::vector<Discrepancy> Compare(const PaymentRecords& records,
                                 const std::vector<StatementLine>& lines) {
  const pb::Payment& payment = records.payment;
  const bool has_ended = payment.status() == pb::PAYMENT_STATUS_FAILED ||
                         payment.status() == pb::PAYMENT_STATUS_CANCELED;
  // By the processor's id.
  std::map<std::string, Balance> balances;
  balances[payment.processor_reference()] = {
      payment.captured_amount() - NeverArrived(payment),
      payment.status() == pb::PAYMENT_STATUS_PROCESSING ? payment.amount() : 0,
      ToTime(payment.capture_time())};
  for (const pb::Refund& refund : records.refunds) {
    const auto if_it_is = [&](pb::RefundStatus status) {
      return refund.status() == status ? -refund.amount() : 0;
    };
    balances[refund.processor_reference().empty() ? refund.id() : refund.processor_reference()] = {
        if_it_is(pb::REFUND_STATUS_SUCCEEDED), if_it_is(pb::REFUND_STATUS_PROCESSING),
        ToTime(refund.update_time())};
  }
  for (const pb::Dispute& dispute : records.disputes) {
    balances[dispute.processor_reference()] = {-dispute.withdrawn_amount(), 0,
                                               ToTime(dispute.update_time())};
  }
  for (const StatementLine& line : lines) {
    if (IsAside(line)) continue;
    const pb::Settlement& shown = line.shown;
    // A charge that should not have been is put right by refunding it.
    Balance& balance =
        balances[has_ended || shown.kind() == "charge" ? payment.processor_reference()
                                                       : shown.processor_reference()];
    balance.booked += line.moved;
    balance.last_booked =
        std::max<std::optional<absl::Time>>(balance.last_booked, ToTime(shown.create_time()));
  }

  for (const pb::Dispute& dispute : records.disputes) {
    if (const std::optional<int64_t> taken = TakenBy(dispute, lines))
      balances[dispute.processor_reference()].booked = -absl::int128(*taken);
  }

  std::vector<Discrepancy> found;
  for (const auto& [reference, balance] : balances) {
    const int64_t most = balance.expected + balance.under_way;
    if (balance.booked >= std::min(balance.expected, most) &&
        balance.booked <= std::max(balance.expected, most))
      continue;
    found.push_back(
        {std::string(has_ended ? kChargedAfterFailure : KindOf(balance)), reference,
         static_cast<int64_t>(std::clamp<absl::int128>(balance.booked, INT64_MIN, INT64_MAX)), most,
         TimeOf(balance)});
  }
  return found;
}

}  // namespace oncepay
